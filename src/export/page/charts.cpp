#include "export/page/charts.hpp"

#include "export/page/json_list.hpp"
#include "export/walks/names.hpp"
#include "text/quantity.hpp"

namespace furrow::exports::page {
namespace {

constexpr size_t most_charts = 100;
constexpr size_t most_lines = 8;
constexpr size_t points_in_all = 48'000;
constexpr size_t most_points = 12'000;

struct Line {
    std::string name;
    Series* series;
    double peak;
};

struct Chart {
    std::string title;
    const char* unit;
    std::vector<Line> lines = {};

    /// `owner` is a process or a thread.
    template <typename Owner>
    void add(const Owner& owner, Series& series) {
        if (series.samples().empty()) return;
        lines.push_back(
            {name_with_id(owner), &series, std::ranges::max(series.samples(), {}, &Sample::value).value});
    }
};

template <typename Owner>
Chart heap_chart(const char* title, const std::deque<Owner>& owners, std::vector<Series>& heaps) {
    Chart chart{title, "bytes"};
    for (size_t number = 0; number < heaps.size(); ++number) chart.add(owners[number], heaps[number]);
    return chart;
}

std::string line_json(const Line& line, Labels& labels) {
    JsonList steps;
    JsonList values;
    uint64_t latest = 0;
    for (const Sample& sample : line.series->samples()) {
        steps.add("{}", sample.time - std::exchange(latest, sample.time));
        values.add("{:.15g}", sample.value);
    }
    return fmt::format(R"({{"name":{},"steps":{},"values":{}}})", labels.add(line.name), steps.json(),
                       values.json());
}

}  // namespace

std::string charts_json(const analysis::Walk& walk, History& history, Labels& labels,
                        std::vector<std::string>& omissions) {
    std::vector<Chart> charts = {heap_chart("Heap in use", walk.processes(), history.process_heaps)};
    Chart by_thread = heap_chart("Heap by allocating thread", walk.threads(), history.thread_heaps);
    if (by_thread.lines.size() > charts[0].lines.size()) charts.push_back(std::move(by_thread));
    for (auto& [name, by_process] : history.counters) {
        charts.push_back({name, "number"});
        for (auto& [process, series] : by_process) charts.back().add(walk.processes()[process], series);
    }
    std::erase_if(charts, [](const Chart& chart) { return chart.lines.empty(); });
    if (charts.size() > most_charts) {
        omissions.push_back("Left out: " + text::count_of(charts.size() - most_charts, "counter") + ".");
        charts.resize(most_charts);
    }

    size_t line_count = 0;
    for (Chart& chart : charts) {
        if (chart.lines.size() > most_lines) {
            chart.title +=
                fmt::format(" (the {} highest of {})", most_lines, text::format_count(chart.lines.size()));
            std::ranges::stable_sort(chart.lines, std::greater(), &Line::peak);
            chart.lines.resize(most_lines);
        }
        line_count += chart.lines.size();
    }
    JsonList list;
    for (const Chart& chart : charts) {
        JsonList lines;
        for (const Line& line : chart.lines) {
            line.series->thin(std::min(points_in_all / line_count, most_points));
            lines.add("{}", line_json(line, labels));
        }
        list.add(R"({{"title":{},"unit":"{}","series":{}}})", script_string(chart.title, 200), chart.unit,
                 lines.json());
    }
    return list.json();
}

}  // namespace furrow::exports::page
