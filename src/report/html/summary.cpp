#include "report/html/summary.hpp"

#include <climits>

#include "report/html/json_list.hpp"
#include "report/html/labels.hpp"
#include "text/printable.hpp"
#include "text/quantity.hpp"
#include "view/lines/time_text.hpp"

namespace furrow::report::html {
namespace {

using namespace analysis;
using text::count_of;
using text::format_duration;

constexpr size_t max_problems = 5;
constexpr size_t longest_notice = 2'000;

/// The program that wrote most.
std::string title_of(const Pass& pass, const std::filesystem::path& path) {
    const auto busiest = std::ranges::max_element(pass.threads(), {}, &Thread::events);
    if (busiest != pass.threads().end() && !busiest->process->name.empty()) {
        const std::string& name = busiest->process->name;
        const bool has_others = std::ranges::any_of(
            pass.processes(), [&](const Process& process) { return process.name != name; });
        return has_others ? name + " and other programs" : name;
    }
    const std::filesystem::path folder = absolute(path).lexically_normal();
    return (folder.has_filename() ? folder : folder.parent_path()).filename();
}

std::string facts_json(const Pass& pass) {
    JsonList facts;
    const std::time_t second = pass.span().begin / 1'000'000'000;
    constexpr std::time_t year_2000 = 946'684'800;
    // An earlier time is that of a clock that knows no date.
    if (second > year_2000) facts.add("\"{} UTC\"", view::format_date(pass.span().begin, true));
    if (const std::set<std::string> hosts = pass.catalog().hosts(); !hosts.empty())
        facts.add("{}", script_string(hosts.size() == 1 ? *hosts.begin() : count_of(hosts.size(), "host")));
    if (!pass.processes().empty() && pass.processes()[0].pid)
        facts.add("\"{} process{}\"", text::format_count(pass.processes().size()),
                  pass.processes().size() == 1 ? "" : "es");
    if (!pass.threads().empty() && pass.threads()[0].tid)
        facts.add("\"{}\"", count_of(pass.threads().size(), "thread"));
    return facts.json();
}

std::string notices_json(const Report& report) {
    JsonList notices;
    const auto add = [&](const char* kind, const std::string& text) {
        notices.add(R"({{"kind":"{}","text":{}}})", kind, script_string(text, longest_notice));
    };
    const Losses& losses = report.pass->losses();
    const bool has_losses = losses.is_damaged || losses.tally.refused() > 0 ||
                            losses.tally.lost_packets > 0 || losses.tally.has_unknown_losses;
    // All that puts figures in doubt goes with the losses, to be read first.
    std::string doubts;
    for (const Caveat& caveat : report.caveats) doubts += (doubts.empty() ? "" : " ") + caveat.text;
    if (!doubts.empty()) add(has_losses ? "loss" : "warning", doubts);
    const std::vector<symbols::Problem>& problems = report.symbol_problems;
    for (size_t number = 0; number < std::min(problems.size(), max_problems); ++number)
        add("hint", problems[number].message);
    if (problems.size() > max_problems)
        add("hint", "'furrow report' lists " + count_of(problems.size() - max_problems, "more problem") +
                        " with symbols.");
    return notices.json();
}

std::string figures_json(const Report& report) {
    JsonList figures;
    const auto add = [&](const char* section, const char* title, uint64_t value, const char* unit,
                         const std::string& note) {
        figures.add(R"({{"section":"{}","title":"{}","value":{},"unit":"{}","note":{}}})", section, title,
                    value, unit, script_string(note));
    };
    const ctf::TimeRange span = report.pass->span();
    const ctf::Tally& lost = report.pass->losses().tally;
    add("events", "Events", report.event_count, "count",
        "in " + format_duration(elapsed(span.begin, span.end)) +
            (lost.refused() > 0 ? "; " + text::format_count(lost.refused()) + " lost" : "") +
            (lost.overwritten > 0 ? "; " + text::format_count(lost.overwritten) + " overwritten" : ""));
    if (report.ranges && !report.ranges->ranges.empty() && report.ranges->ranges[0].durations.count() > 0) {
        const RangeReport::Kind& kind = report.ranges->ranges[0];
        add("ranges", "p99 latency", kind.durations.quantile(990), "ns", "of " + kind.name);
    }
    if (report.functions && !report.functions->functions.empty()) {
        const FunctionReport::Function& first = report.functions->functions[0];
        add("functions", "Calls", report.functions->calls, "count",
            "of " + count_of(report.functions->functions.size(), "function"));
        add("functions", "Most self time", first.self_time, "ns", "in " + first.frame->name());
    }
    if (report.memory) {
        const MemoryReport::Use& total = report.memory->total;
        add("memory", "Peak heap", total.peak_bytes, "bytes", count_of(total.allocations, "allocation"));
        uint64_t bytes = 0;
        uint64_t blocks = 0;
        for (const MemoryReport::Group& leak : report.memory->leaks) {
            bytes += leak.is_runtime ? 0 : leak.bytes;
            blocks += leak.is_runtime ? 0 : leak.blocks;
        }
        add("memory", "Leaked", bytes, "bytes", "in " + count_of(blocks, "block"));
    }
    if (report.locks)
        add("locks", "Waited for locks", report.locks->total.wait_time, "ns",
            count_of(report.locks->total.contentions, "contention"));
    return figures.json();
}

}  // namespace

std::string summary_members(const Report& report, const std::vector<std::filesystem::path>& paths) {
    const Pass& pass = *report.pass;
    std::string operands;
    for (const std::filesystem::path& path : paths)
        operands += (operands.empty() ? "" : " ") + text::shell_word(path.native());
    return fmt::format(
        R"(,"title":{},"operands":{},"begin":"{}","duration":{},"facts":{},"notices":{},"figures":{})",
        script_string(title_of(pass, paths[0])), script_string(operands, PATH_MAX), pass.span().begin,
        elapsed(pass.span().begin, pass.span().end), facts_json(pass), notices_json(report),
        figures_json(report));
}

}  // namespace furrow::report::html
