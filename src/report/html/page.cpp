#include "report/html/page.hpp"

#include <charconv>
#include <cmath>

#include "ctf/reader/input_guard.hpp"
#include "io/output.hpp"
#include "os/error.hpp"
#include "report/html/charts.hpp"
#include "report/html/flame.hpp"
#include "report/html/profile.hpp"
#include "report/html/shell.hpp"
#include "report/html/sources.hpp"
#include "report/html/summary.hpp"
#include "report/html/tables.hpp"
#include "report/html/timeline.hpp"
#include "text/printable.hpp"
#include "text/quantity.hpp"

namespace furrow::report::html {
namespace {

// In bytes. The other parts have limits of their own, and the timeline gets what all of them leave.
constexpr size_t whole_capacity = 9'500'000;
constexpr size_t source_capacity = 500'000;
constexpr size_t flame_label_capacity = 300'000;
constexpr size_t chart_label_capacity = 50'000;

std::optional<uint64_t> parse_seconds(std::string_view text) {
    constexpr double max_seconds = 1e10;
    double seconds = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), seconds);
    if (error != std::errc() || end != text.data() + text.size()) return text::read_nanoseconds(text, 0);
    if (!(seconds >= 0 && seconds <= max_seconds)) return {};
    return static_cast<uint64_t>(std::round(seconds * 1e9));
}

}  // namespace

analysis::Interval parse_interval(std::string_view text) {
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

Page::Page(analysis::Pass& pass, PageOptions options)
    : pass_(pass), options_(std::move(options)), overview_builder_(pass, options_.interval) {
    ctf::refuse_to_overwrite(pass.catalog(), "--html", options_.file);
    const uint64_t duration = analysis::elapsed(pass.span().begin, pass.span().end);
    if (options_.interval.begin > duration)
        throw UsageError("--zoom begins after the trace, which lasts " + text::format_duration(duration));
    options_.interval.end = std::min(options_.interval.end, duration);
}

void Page::write_flames(io::JsonWriter& json, const analysis::Report& report, Labels& labels) {
    const auto add = [&](const char* title, const char* unit, const analysis::FlameGraph& graph) {
        if (graph.tree()[graph.tree().root()].weight == 0) return;
        labels.allow(flame_label_capacity);
        write_flame(json, title, unit, graph.tree(), labels,
                    [&](uint32_t node) { return labels.add(graph.frame(node)); });
    };
    if (const auto functions = report.find(analysis::Subject::functions))
        add("Time", "ns", analysis::FlameGraph(*functions));
    // The first stack is the empty one.
    if (report.find(analysis::Subject::memory) && heap_.sums().size() > 1) {
        add("Allocated", "bytes",
            analysis::FlameGraph(pass_, heap_, analysis::HeapWeight::allocated_bytes, true));
        add("Allocations", "count",
            analysis::FlameGraph(pass_, heap_, analysis::HeapWeight::allocations, true));
        add("Never freed", "bytes",
            analysis::FlameGraph(pass_, heap_, analysis::HeapWeight::leaked_bytes, true));
        heap_.add_lost_blocks(pass_);
        add("Lost", "bytes", analysis::FlameGraph(pass_, heap_, analysis::HeapWeight::lost_bytes, true));
    }
}

void Page::write(const analysis::Report& report, const Invocation& invocation) {
    overview_builder_.finish();
    Lists lists(pass_, overview_builder_.overview());
    Labels& labels = lists.labels;
    std::vector<std::string> omissions;
    const uint64_t duration = analysis::elapsed(pass_.span().begin, pass_.span().end);
    if (options_.interval.begin > 0 || options_.interval.end < duration)
        omissions.emplace_back(
            "The timeline and the charts hold only the stretch of --zoom; all else is of the whole trace.");
    io::JsonWriter json({io::JsonDialect::script});
    json.open('{');
    InstanceWriter instances(pass_, overview_builder_.overview(), lists);
    write_tables(json.key("tables"), report, overview_builder_.overview(), blocks_, instances, labels);
    write_summary(json, report, invocation.paths);
    write_commands(json.key("commands"), invocation, options_.quotes_source);
    json.key("flames").array([&] { write_flames(json, report, labels); });
    labels.allow(chart_label_capacity);
    write_charts(json.key("charts"), pass_, overview_builder_.overview(), labels, omissions);
    write_profile(json.key("profile"), pass_, report, overview_builder_.overview(), options_.interval, lists,
                  omissions);

    // What the timeline and the lists may take together.
    const size_t capacity =
        whole_capacity - std::min(whole_capacity, shell().size() + json.text().size() + source_capacity);
    labels.allow((capacity - std::min(capacity, lists.size())) / 3);
    TimelineWriter(pass_, overview_builder_, lists)
        .write(json.key("timeline"), capacity, options_.interval, omissions);
    json.key("labels").raw(labels.json());
    json.key("threads").raw(lists.threads.json());
    lists.particulars.write(json);
    write_sources(json.key("sources"), labels.files(), options_.quotes_source ? source_capacity : 0,
                  pass_.span().end);
    json.close('}');

    const size_t mark = shell().find(data_mark);
    io::Output output(options_.file);
    for (const std::string_view part :
         {shell().substr(0, mark), json.text(), shell().substr(mark + data_mark.size())})
        output.write_through(part);
    output.finish();
}

}  // namespace furrow::report::html
