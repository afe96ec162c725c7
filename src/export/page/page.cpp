#include "export/page/page.hpp"

#include <charconv>
#include <cmath>

#include "export/input_guard.hpp"
#include "export/output.hpp"
#include "export/page/charts.hpp"
#include "export/page/flame.hpp"
#include "export/page/json_list.hpp"
#include "export/page/shell.hpp"
#include "export/page/sources.hpp"
#include "export/page/summary.hpp"
#include "export/page/tables.hpp"
#include "export/page/timeline.hpp"
#include "os/error.hpp"
#include "text/printable.hpp"
#include "text/quantity.hpp"

namespace furrow::exports::page {
namespace {

// In bytes. The other parts have limits of their own, and the timeline gets what all of them leave.
constexpr size_t whole_room = 9'500'000;
constexpr size_t source_room = 500'000;
constexpr size_t flame_label_room = 150'000;
constexpr size_t chart_label_room = 50'000;

std::optional<uint64_t> parse_seconds(std::string_view text) {
    constexpr double most = 1e10;
    double seconds = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), seconds);
    if (error != std::errc() || end != text.data() + text.size() || !(seconds >= 0 && seconds <= most))
        return {};
    return static_cast<uint64_t>(std::round(seconds * 1e9));
}

}  // namespace

Stretch parse_stretch(std::string_view text) {
    const size_t comma = text.find(',');
    const std::optional<uint64_t> begin = parse_seconds(text.substr(0, comma));
    const std::optional<uint64_t> end =
        comma == text.npos ? std::nullopt : parse_seconds(text.substr(comma + 1));
    if (!begin || !end || *begin >= *end)
        throw UsageError(
            "--zoom takes two rising times in seconds from the trace's start, such as 1.2,1.25, not " +
            text::in_quotes(text));
    return {*begin, *end};
}

void require_page() {
    if (shell().empty())
        throw UsageError("--html is not in this build of Furrow, which was made with FURROW_PAGE=OFF");
}

Page::Page(analysis::Walk& walk, PageOptions options)
    : walk_(walk), options_(std::move(options)), recorder_(walk, options_.stretch) {
    refuse_to_overwrite(walk.catalog(), "--html", options_.file);
    const uint64_t duration = analysis::elapsed(walk.span().begin, walk.span().end);
    if (options_.stretch.begin > duration)
        throw UsageError("--zoom begins after the trace, which lasts " + text::format_duration(duration));
    options_.stretch.end = std::min(options_.stretch.end, duration);
}

std::string Page::flames_json(const analysis::Report& report, Labels& labels) {
    JsonList flames;
    const auto add = [&](const char* title, const char* unit, const StackTree& tree) {
        std::vector<FlameNode> nodes(tree.nodes().size());
        for (size_t node = nodes.size() - 1; node > 0; --node) {
            nodes[node] = {tree.nodes()[node].parent, nodes[node].total + tree.nodes()[node].self};
            nodes[nodes[node].parent].total += nodes[node].total;
        }
        if (nodes[0].total == 0) return;
        labels.allow(flame_label_room);
        flames.add("{}", flame_json(title, unit, nodes, labels,
                                    [&](uint32_t node) { return labels.add(*tree.nodes()[node].frame); }));
    };
    if (report.functions) add("Time", "ns", StackTree(*report.functions));
    // The first stack is the empty one.
    if (report.memory && heap_.sums().size() > 1) {
        add("Allocated", "bytes", StackTree(walk_, heap_, HeapWeight::allocated_bytes, true));
        add("Allocations", "count", StackTree(walk_, heap_, HeapWeight::allocations, true));
        add("Never freed", "bytes", StackTree(walk_, heap_, HeapWeight::leaked_bytes, true));
    }
    return flames.json();
}

void Page::write(const analysis::Report& report, const std::vector<std::filesystem::path>& paths) {
    Labels labels;
    std::vector<std::string> omissions;
    const uint64_t duration = analysis::elapsed(walk_.span().begin, walk_.span().end);
    if (options_.stretch.begin > 0 || options_.stretch.end < duration)
        omissions.emplace_back(
            "The timeline and the charts hold only the stretch of --zoom; all else is of the whole trace.");
    std::string data = "{\"tables\":" + tables_json(report, labels);
    data += summary_members(report, paths);
    data += ",\"flames\":" + flames_json(report, labels);
    labels.allow(chart_label_room);
    data += ",\"charts\":" + charts_json(walk_, recorder_.history(), labels, omissions);
    const auto room_after = [&](size_t more) {
        return whole_room - std::min(whole_room, shell().size() + data.size() + more);
    };
    labels.allow(room_after(labels.json().size() + source_room) / 3);
    TimelineWriter timeline(walk_, recorder_.history(), labels);
    data += ",\"labels\":" + labels.json();
    data += ",\"sources\":" +
            sources_json(labels.files(), options_.quotes_source ? source_room : 0, walk_.span().end);
    data += ",\"timeline\":" + timeline.json(room_after(0), options_.stretch, omissions) + "}";

    const size_t mark = shell().find(data_mark);
    Output output(options_.file);
    for (const std::string_view part :
         {shell().substr(0, mark), std::string_view(data), shell().substr(mark + data_mark.size())})
        output.write_through(part);
}

}  // namespace furrow::exports::page
