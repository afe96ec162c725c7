#include "report/html/summary.hpp"

#include "report/html/labels.hpp"
#include "text/quantity.hpp"
#include "view/lines/time_text.hpp"

namespace furrow::report::html {
namespace {

using analysis::elapsed, analysis::Losses, analysis::Pass, analysis::Process, analysis::Report, analysis::Row,
    analysis::Subject, analysis::Table, analysis::Thread;
using text::count_of;
using text::format_duration;

constexpr size_t max_problems = 5;
constexpr size_t longest_notice = 2'000;

/// The program that wrote most.
std::string title_of(const Pass& pass, const std::filesystem::path& path) {
    const auto busiest = std::ranges::max_element(pass.threads(), {}, &Thread::selected_events);
    if (busiest != pass.threads().end() && !busiest->process->name.empty()) {
        const std::string& name = busiest->process->name;
        const bool has_others = std::ranges::any_of(
            pass.processes(), [&](const Process& process) { return process.name != name; });
        return has_others ? name + " and other programs" : name;
    }
    const std::filesystem::path folder = absolute(path).lexically_normal();
    return (folder.has_filename() ? folder : folder.parent_path()).filename();
}

void write_facts(io::JsonWriter& json, const Pass& pass) {
    const std::time_t second = pass.span().begin / 1'000'000'000;
    constexpr std::time_t year_2000 = 946'684'800;
    // An earlier time comes from a clock that does not count from the epoch.
    if (second > year_2000) json.value(view::format_date(pass.span().begin, true) + " UTC");
    if (const std::set<std::string> hosts = pass.catalog().hosts(); !hosts.empty())
        json.raw(script_string(hosts.size() == 1 ? *hosts.begin() : count_of(hosts.size(), "host")));
    if (!pass.options().selection.options.empty())
        json.raw(script_string("only" + pass.options().selection.options));
    if (const size_t count = pass.processes().size(); count > 0 && pass.processes()[0].pid)
        json.value(text::format_count(count) + (count == 1 ? " process" : " processes"));
    if (!pass.threads().empty() && pass.threads()[0].tid)
        json.value(count_of(pass.threads().size(), "thread"));
}

void write_notices(io::JsonWriter& json, const Report& report) {
    const auto add = [&](const char* kind, const std::string& text) {
        json.object([&] {
            json.member("kind", kind);
            json.key("text").raw(script_string(text, longest_notice));
        });
    };
    const Losses& losses = report.pass->losses();
    const bool has_losses = losses.is_damaged || losses.tally.refused() > 0 ||
                            losses.tally.lost_packets > 0 || losses.tally.has_unknown_losses;
    // All caveats go into the first notice, so that they are read before the figures.
    std::string caveats;
    for (const std::string& caveat : report.caveats) caveats += (caveats.empty() ? "" : " ") + caveat;
    if (!caveats.empty()) add(has_losses ? "loss" : "warning", caveats);
    const std::vector<symbols::Problem>& problems = report.symbol_problems;
    for (size_t number = 0; number < std::min(problems.size(), max_problems); ++number)
        add("hint", problems[number].message);
    if (problems.size() > max_problems)
        add("hint", "'furrow report' lists " + count_of(problems.size() - max_problems, "more problem") +
                        " with symbols.");
}

void write_figures(io::JsonWriter& json, const Report& report) {
    const auto add = [&](const char* section, const char* title, uint64_t value, const char* unit,
                         const std::string& note) {
        json.object([&] {
            json.member("section", section);
            json.member("title", title);
            json.member("value", value);
            json.member("unit", unit);
            json.key("note").raw(script_string(note));
        });
    };
    const ctf::TimeRange span = report.pass->span();
    const ctf::Tally& lost = report.pass->losses().tally;
    add("events", "Events", report.event_count, "count",
        "in " + format_duration(elapsed(span.begin, span.end)) +
            (lost.refused() > 0 ? "; " + text::format_count(lost.refused()) + " lost" : "") +
            (lost.overwritten > 0 ? "; " + text::format_count(lost.overwritten) + " overwritten" : ""));
    if (const std::optional<Row> ranges = report.find(Subject::ranges)) {
        if (const Table kinds = ranges->table("ranges"); !kinds.empty() && kinds[0].number("count") > 0)
            add("ranges", "p99 latency", kinds[0].number("p99_ns"), "ns", "of " + kinds[0].text("label"));
    }
    if (const std::optional<Row> cpu = report.find(Subject::cpu)) {
        if (const Table list = cpu->table("functions"); !list.empty())
            add("cpu", "Most CPU time", list[0].number("self_ns"), "ns",
                "in " + list[0].frame("function")->name());
    }
    if (const std::optional<Row> functions = report.find(Subject::functions)) {
        if (const Table list = functions->table("functions"); !list.empty()) {
            add("functions", "Calls", functions->number("calls"), "count",
                "of " + count_of(list.size(), "function"));
            add("functions", "Most self time", list[0].number("self_ns"), "ns",
                "in " + list[0].frame("function")->name());
        }
    }
    if (const std::optional<Row> memory = report.find(Subject::memory)) {
        add("memory", "Peak heap", memory->number("peak_bytes"), "bytes",
            count_of(memory->number("allocations"), "allocation"));
        const bool is_checked = memory->get<bool>("checked_at_exit");
        if (is_checked)
            add("memory", "Lost", memory->number("lost_bytes") + memory->number("indirectly_lost_bytes"),
                "bytes",
                "in " + count_of(memory->number("lost_blocks") + memory->number("indirectly_lost_blocks"),
                                 "block"));
        const Table unchecked =
            memory->table("by_verdict")[size_t(shm::Verdict::unchecked)].table("brief_groups");
        if (!is_checked || !unchecked.empty()) {
            const Table obstacles = memory->table("unchecked_because");
            add("memory", report.pass->is_end_cut() ? "Live at the end" : "Never freed",
                unchecked.sum("bytes"), "bytes",
                "in " + count_of(unchecked.sum("blocks"), "block") +
                    (unchecked.empty() ? "" : "; no verdict, as " + obstacles[0].text("reason")));
        }
        if (memory->get<bool>("has_samples"))
            add("memory", "Peak resident", memory->number("resident_peak_bytes"), "bytes",
                "the highest sample");
        if (const uint64_t mapped = memory->number("mapped_peak_bytes"); mapped > 0)
            add("memory", "Peak mapped", mapped, "bytes", "beside the heap");
    }
    if (const std::optional<Row> locks = report.find(Subject::locks))
        add("locks", "Waited for locks", locks->number("wait_ns"), "ns",
            count_of(locks->number("contentions"), "contention"));
}

}  // namespace

void write_summary(io::JsonWriter& json, const Report& report,
                   const std::vector<std::filesystem::path>& paths) {
    const Pass& pass = *report.pass;
    json.key("title").raw(script_string(title_of(pass, paths[0])));
    // A string, because JavaScript's numbers cannot hold the nanoseconds of a date.
    json.member("begin", std::to_string(pass.span().begin));
    json.member("duration", elapsed(pass.span().begin, pass.span().end));
    json.key("facts").array([&] { write_facts(json, pass); });
    json.key("notices").array([&] { write_notices(json, report); });
    json.key("figures").array([&] { write_figures(json, report); });
}

}  // namespace furrow::report::html
