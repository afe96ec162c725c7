#include "report/html/charts.hpp"

#include "analysis/model/names.hpp"
#include "report/html/json_list.hpp"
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

std::string line_json(const Line& line, Labels& labels) {
    JsonList steps;
    JsonList values;
    uint64_t latest = 0;
    for (const analysis::Sample& sample : line.series->samples()) {
        steps.add("{}", sample.time - std::exchange(latest, sample.time));
        values.add("{:.15g}", sample.value);
    }
    return fmt::format(R"({{"name":{},"steps":{},"values":{}}})", labels.add(line.name), steps.json(),
                       values.json());
}

}  // namespace

std::string charts_json(const analysis::Pass& pass, analysis::Overview& overview, Labels& labels,
                        std::vector<std::string>& omissions) {
    std::vector<Chart> charts = {heap_chart("Heap in use", pass.processes(), overview.process_heaps)};
    Chart by_thread = heap_chart("Heap by allocating thread", pass.threads(), overview.thread_heaps);
    if (by_thread.lines.size() > charts[0].lines.size()) charts.push_back(std::move(by_thread));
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
    JsonList list;
    for (const Chart& chart : charts) {
        JsonList lines;
        for (const Line& line : chart.lines) {
            line.series->thin(std::min(points_in_all / line_count, max_points));
            lines.add("{}", line_json(line, labels));
        }
        list.add(R"({{"title":{},"unit":"{}","series":{}}})", script_string(chart.title, 200), chart.unit,
                 lines.json());
    }
    return list.json();
}

}  // namespace furrow::report::html
