#include "report/html/charts.hpp"

#include <fmt/core.h>

#include "analysis/model/names.hpp"
#include "text/quantity.hpp"

namespace furrow::report::html {
namespace {

constexpr size_t max_charts = 100;
constexpr size_t max_lines = 8;
constexpr size_t points_in_all = 48'000;
constexpr size_t max_points = 12'000;

struct Line {
    std::string name;
    analysis::Series* series;
    double peak;
};

struct Chart {
    std::string title;
    const char* unit;
    std::vector<Line> lines = {};

    /// `owner` is a process or a thread.
    template <typename Owner>
    void add(const Owner& owner, analysis::Series& series) {
        if (series.samples().empty()) return;
        lines.push_back({analysis::name_with_id(owner), &series,
                         std::ranges::max(series.samples(), {}, &analysis::Sample::value).value});
    }
};

template <typename Owner>
Chart heap_chart(const char* title, const std::deque<Owner>& owners, std::vector<analysis::Series>& heaps) {
    Chart chart{title, "bytes"};
    for (size_t number = 0; number < heaps.size(); ++number) chart.add(owners[number], heaps[number]);
    return chart;
}

void write_line(io::JsonWriter& json, const Line& line, Labels& labels) {
    json.member("name", labels.add(line.name));
    json.key("steps").array([&] {
        uint64_t latest = 0;
        for (const analysis::Sample& sample : line.series->samples())
            json.value(sample.time - std::exchange(latest, sample.time));
    });
    json.key("values").array([&] {
        for (const analysis::Sample& sample : line.series->samples())
            json.raw(fmt::format("{:.15g}", sample.value));
    });
}

}  // namespace

void write_charts(io::JsonWriter& json, const analysis::Pass& pass, analysis::Overview& overview,
                  Labels& labels, std::vector<std::string>& omissions) {
    std::vector<Chart> charts = {heap_chart("Heap in use", pass.processes(), overview.process_heaps)};
    Chart by_thread = heap_chart("Heap by allocating thread", pass.threads(), overview.thread_heaps);
    if (by_thread.lines.size() > charts[0].lines.size()) charts.push_back(std::move(by_thread));
    const auto memory_chart = [&](const char* title, analysis::MemoryKind kind) {
        return heap_chart(title, pass.processes(), overview.process_memories[static_cast<size_t>(kind)]);
    };
    charts.push_back(memory_chart("Resident, without shared memory", analysis::MemoryKind::resident));
    charts.push_back(memory_chart("Mapped beside the heap", analysis::MemoryKind::mapped));
    for (auto& [name, by_process] : overview.counters) {
        charts.push_back({name, "number"});
        for (auto& [process, series] : by_process) charts.back().add(pass.processes()[process], series);
    }
    std::erase_if(charts, [](const Chart& chart) { return chart.lines.empty(); });
    if (charts.size() > max_charts) {
        omissions.push_back("Left out: " + text::count_of(charts.size() - max_charts, "counter") + ".");
        charts.resize(max_charts);
    }

    size_t line_count = 0;
    for (Chart& chart : charts) {
        if (chart.lines.size() > max_lines) {
            chart.title +=
                fmt::format(" (the {} highest of {})", max_lines, text::format_count(chart.lines.size()));
            std::ranges::stable_sort(chart.lines, std::greater(), &Line::peak);
            chart.lines.resize(max_lines);
        }
        line_count += chart.lines.size();
    }
    json.objects(charts, [&](const Chart& chart) {
        json.key("title").raw(script_string(chart.title, 200));
        json.member("unit", chart.unit);
        json.key("series").objects(chart.lines, [&](const Line& line) {
            line.series->thin(std::min(points_in_all / line_count, max_points));
            write_line(json, line, labels);
        });
    });
}

}  // namespace furrow::report::html
