#include "analysis/profiles/report.hpp"

#include <fmt/core.h>

#include "os/error.hpp"
#include "text/quantity.hpp"

namespace furrow::analysis {
namespace {

using text::count_of;

struct Analysis {
    std::unique_ptr<Profile> (*make_profile)(Pass&);
    /// What to say if the trace lacks its events.
    std::string_view remedy;
    std::string_view effect_of_losses;
};

/// By subject.
constexpr Analysis analyses[] = {
    {memory_profile, "the trace has no allocations; record them with 'furrow record --memory -- PROGRAM'",
     "A lost free looks like a leak and a lost allocation hides one: leaks, the peak and the counts are in "
     "doubt."},
    {function_profile,
     "the trace has no function calls; record them with 'furrow record --call PATTERN -- PROGRAM', or build "
     "with -finstrument-functions, and record with 'furrow record --functions -- PROGRAM'",
     "Counts of calls are too low, and times and the call tree may be wrong around the losses."},
    {lock_profile,
     "the trace has no operations on locks; record them with 'furrow record --locks -- PROGRAM'",
     "Counts of acquisitions are too low, and waits and holds may be missing or too long."},
    {range_profile,
     "the trace has no ranges; mark them with FURROW_SCOPE, record ROCTx's with 'furrow record --roctx -- "
     "PROGRAM', or name two events with --pair BEGIN,END",
     "Counts of ranges are too low. Ranges that span a known gap are left out, but not every loss has a "
     "known time: the slowest are in doubt."},
    {cpu_profile, "the trace has no profile; record one with 'furrow record --profile -- PROGRAM'",
     "Samples are missing, and so are the states of threads around the losses."},
    {event_profile, "", "Counts and rates of events are too low."},
};

std::string offset_of(int64_t time, const Pass& pass) {
    return "+" + text::format_duration(elapsed(pass.span().begin, time));
}

/// Empty if nothing is lost.
std::string describe_losses(const Pass& pass, uint64_t kept) {
    const Losses& losses = pass.losses();
    std::string what;
    const auto add = [&](const std::string& part) { what += (what.empty() ? "" : " and ") + part; };
    if (const uint64_t lost = losses.tally.refused(); lost > 0)
        add(fmt::format("{} ({:.3g}% of all)", count_of(lost, "event"),
                        100 * double(lost) / (double(lost) + double(kept))));
    if (losses.tally.lost_packets > 0) add(count_of(losses.tally.lost_packets, "whole packet"));
    if (losses.tally.has_unknown_losses) add("an unknown number of early events");
    if (what.empty()) return {};
    const std::string when = losses.span
                                 ? fmt::format(", between {} and {}", offset_of(losses.span->begin, pass),
                                               offset_of(losses.span->end, pass))
                                 : "";
    // A flight recorder cannot wait.
    return fmt::format("This trace has lost {}{}. Record with {}a larger --buffer-size to keep {}.", what,
                       when, losses.tally.overwritten > 0 ? "" : "--lossless or ",
                       losses.tally.overwritten > 0 ? "more" : "them all");
}

void add_loss_caveats(Report& report) {
    const Pass& pass = *report.pass;
    uint64_t kept = 0;
    for (const Thread& thread : pass.threads()) kept += thread.events;
    if (std::string text = describe_losses(pass, kept); !text.empty())
        report.caveats.push_back(std::move(text));
    if (pass.losses().is_damaged)
        report.caveats.emplace_back("This trace is damaged, and the events that could not be read are lost.");
    if (pass.losses().has_gaps)
        report.caveats.emplace_back("Events are missing between the snapshots of this trace.");
    if (pass.losses().has_paused)
        report.caveats.emplace_back(
            "The session was stopped for a while, and has none of the events of that time.");
    if (!report.caveats.empty()) {
        for (const Section& section : report.sections)
            report.caveats.emplace_back(analyses[size_t(section.subject)].effect_of_losses);
    }
    if (const std::optional<int64_t> from = pass.losses().whole_from) {
        const uint64_t overwritten = pass.losses().tally.overwritten;
        std::string text =
            "This trace starts in mid-run: " +
            (overwritten > 0 ? "it has lost " + count_of(overwritten, "earlier event") + " to overwriting."
                             : "earlier events were overwritten, or are in another chunk.") +
            " Blocks, calls, holds and ranges from before its start are missing or cut short.";
        if (*from > pass.span().begin)
            text += " Some CPUs' events are missing up to " + offset_of(*from, pass) + ".";
        report.caveats.push_back(text);
    }
}

void add_time_caveats(Report& report) {
    const Pass& pass = *report.pass;
    const std::optional<Row> ranges = report.find(Subject::ranges);
    if (const uint64_t count = ranges ? ranges->number("interrupted") : 0; count > 0)
        report.caveats.push_back(fmt::format(
            "Events are missing within {}, whose ends may be those of later ones. They count under 'No end'.",
            count_of(count, "range")));
    // Less than this changes no figure that anyone would act on.
    constexpr uint64_t notable_wait = 1'000'000;
    if (const uint64_t wait = pass.losses().collector_wait;
        wait >= notable_wait && report.find(Subject::locks))
        report.caveats.push_back(
            fmt::format("Threads waited {} for the collector. The times of locks include that; a "
                        "larger --buffer-size shortens it.",
                        text::format_duration(wait)));
}

void add_call_caveats(Report& report, Pass& pass) {
    if (!report.find(Subject::functions)) return;
    if (pass.losses().lacks_short_calls)
        report.caveats.emplace_back(
            "Short calls were left out by --min-duration. Counts and percentiles are of the long calls "
            "alone, and self times include the short calls within.");
    if (const std::string cut = pass.describe_cut_calls(); !cut.empty())
        report.caveats.push_back("The " + cut + ".");
}

void add_profile_caveats(Report& report) {
    const Histories& histories = report.pass->histories();
    if (histories.dropped != 0)
        report.caveats.push_back(
            "The kernel dropped " + count_of(histories.dropped, "record") +
            " of the profile. Samples are missing, and so are the states of threads at those times.");
    if (histories.is_from_timers)
        report.caveats.emplace_back(
            "Timers took these samples, as the kernel refused perf_event_open. Running and preemption are "
            "placed only to "
            "within a few milliseconds, and preemption cannot be told from brief or unknown waits near it.");
}

/// A process that is silent may be idle, or may have ended unseen.
void add_peak_caveat(Report& report) {
    const std::optional<Row> memory = report.find(Subject::memory);
    if (!memory) return;
    const Table processes = memory->table("processes");
    uint64_t count = 0;
    uint64_t bytes = 0;
    for (size_t index = 0; index < processes.size(); ++index) {
        const Process& process = *processes[index].get<const Process*>("process");
        if (process.has_ended || process.end >= memory->get<int64_t>("peak_time_ns")) continue;
        ++count;
        bytes += processes[index].number("bytes_at_peak");
    }
    if (bytes > memory->number("peak_bytes") / 10)
        report.caveats.push_back(fmt::format(
            "The peak includes {} of {} that had no later event. The trace does not show whether they were "
            "still running.",
            text::format_size(bytes), count == 1 ? "1 process" : text::format_count(count) + " processes"));
}

void add_heap_caveats(Report& report) {
    const std::optional<Row> memory = report.find(Subject::memory);
    if (!memory) return;
    const HeapTracker& heap = report.pass->heap();
    const auto has_sampled = [&](const Process& process) {
        const std::optional<LeakCheck::Outcome>& outcome = heap.checks().of(process).outcome;
        return outcome && outcome->obstacle == shm::CheckObstacle::sampling;
    };
    if (const uint64_t interval = heap.sampling_interval(); interval != 0) {
        // A sum of 100 samples has a standard error of 10%.
        report.caveats.push_back(
            fmt::format("Allocations were sampled, one in each {}, so the figures of the heap are estimates. "
                        "One of {} is typically off by 10%, and smaller ones by more.",
                        text::format_size(interval), text::format_size(100 * interval)));
    } else if (std::ranges::any_of(report.pass->processes(), has_sampled)) {
        report.caveats.emplace_back(
            "Allocations were sampled, and none was picked. Give --sample-memory a smaller size.");
    }
    if (const uint64_t count = memory->number("running_threads"); count > 0)
        report.caveats.push_back(count_of(count, "thread") +
                                 " could not be stopped for the check at exit. A block that was in use there "
                                 "at that moment may count as lost.");
}

void add_context_caveats(Report& report) {
    const Pass& pass = *report.pass;
    const auto note = [&](Subject subject, bool applies, const std::string& text) {
        if (applies && report.find(subject)) report.caveats.push_back(text);
    };
    const bool lacks_pid =
        std::ranges::any_of(pass.processes(), [](const Process& process) { return !process.pid; });
    const bool lacks_tid =
        std::ranges::any_of(pass.threads(), [](const Thread& thread) { return !thread.tid; });
    const auto mixed = [](std::string_view things, std::string_view context, std::string_view owners,
                          std::string_view remark = {}) {
        return fmt::format(
            "Without the {} context, the {} of several {} cannot be told apart.{} In the next session, run "
            "'furrow add-context -t vpid -t vtid' before 'furrow start'.",
            context, things, owners, remark);
    };
    note(Subject::memory, lacks_pid,
         mixed("blocks", "vpid", "processes",
               lacks_tid ? "" : " A free is matched with its own thread's block first."));
    note(Subject::functions, lacks_tid, mixed("calls", "vtid", "threads"));
    note(Subject::locks, lacks_tid, mixed("waits and holds", "vtid", "threads"));
    note(Subject::locks, lacks_pid && !lacks_tid, mixed("locks", "vpid", "processes"));
    note(Subject::ranges, lacks_tid, mixed("ranges", "vtid", "threads"));
    note(Subject::memory, pass.vocabulary().has(Role::allocation) && !pass.vocabulary().has(Role::release),
         "Calls of free() were not recorded, so leaks, frees and the peak are wrong.");
    const uint64_t undefined = pass.heap().anomalies().undefined_stacks;
    note(Subject::memory, undefined > 0, "The stack is lost for " + count_of(undefined, "allocation") + ".");
}

}  // namespace

std::optional<Row> Report::find(Subject subject) const {
    const auto found = std::ranges::find(sections, subject, &Section::subject);
    return found != sections.end() ? std::optional(found->result[0]) : std::nullopt;
}

Report make_report(Pass& pass, std::optional<Subject> subject, const Observers& others) {
    std::vector<std::pair<Subject, std::unique_ptr<Profile>>> profiles;
    Observers observers = others;
    for (size_t number = 0; number < std::size(analyses); ++number) {
        if (subject && subject != Subject(number)) continue;
        observers.push_back(
            profiles.emplace_back(Subject(number), analyses[number].make_profile(pass)).second.get());
    }
    pass.run(observers, others.empty());

    Report report{.pass = &pass};
    for (const Thread& thread : pass.threads()) report.event_count += thread.selected_events();
    for (auto& [own_subject, profile] : profiles) {
        if (std::optional<Table> result = profile->finish())
            report.sections.push_back({own_subject, std::move(profile), std::move(*result)});
    }
    const std::vector<std::string> misses = pass.selection_warnings();
    if (subject && report.sections.empty() && pass.options().selection.is_narrow())
        throw Error(fmt::format("the selection has nothing for a report of {}{}",
                                subject_names[size_t(*subject)], misses.empty() ? "" : ": " + misses[0]));
    if (subject && report.sections.empty()) throw Error(std::string(analyses[size_t(*subject)].remedy));
    add_loss_caveats(report);
    add_time_caveats(report);
    add_call_caveats(report, pass);
    add_profile_caveats(report);
    add_peak_caveat(report);
    add_heap_caveats(report);
    add_context_caveats(report);
    for (const std::string& miss : misses)
        report.caveats.push_back("In the selection, " + miss + (miss.ends_with('?') ? "" : "."));
    report.symbol_problems = pass.symbolizer().problems();
    return report;
}

}  // namespace furrow::analysis
