#include "report/json/json.hpp"

#include "io/json_writer.hpp"

namespace furrow::report {
namespace {

using namespace analysis;
using symbols::Frame;

/// Four bars for each doubling.
constexpr unsigned histogram_fineness = 2;

class ReportWriter : io::JsonWriter {
public:
    ReportWriter(const Report& report, std::optional<Subject> subject, size_t max_rows, io::Output& output)
        : io::JsonWriter({io::JsonDialect::ascii_script}, output),
          report_(report),
          subject_(subject),
          max_rows_(max_rows) {}

    void run() {
        object([&] {
            write_trace();
            write_part(Subject::memory, report_.memory);
            write_part(Subject::functions, report_.functions);
            write_part(Subject::locks, report_.locks);
            write_part(Subject::ranges, report_.ranges);
            write_part(Subject::events, report_.events);
        });
    }

private:
    template <typename Part>
    void write_part(Subject subject, const std::optional<Part>& part) {
        if (part && subject_ == subject) write(*part);
        if (part && !subject_) key(subject_names[size_t(subject)]).object([&] { write(*part); });
    }

    /// A list of objects.
    template <typename Rows, typename Fill>
    void rows(std::string_view name, const Rows& all, const Fill& fill, std::optional<size_t> max = {}) {
        key(name).array([&] {
            for (size_t number = 0; number < std::min(all.size(), max.value_or(max_rows_)); ++number)
                object([&] { fill(all[number]); });
        });
    }

    void numbers(std::string_view name, const std::vector<uint64_t>& all) {
        key(name).array([&] {
            for (const uint64_t number : all) value(number);
        });
    }

    void write(const Process& process) {
        member("pid", process.pid);
        member("pid_ns", process.pid_namespace);
        member_or_null("process", process.name);
        member_or_null("host", process.host);
    }

    void write(const Thread& thread) {
        write(*thread.process);
        member("tid", thread.tid);
        member_or_null("thread", thread.name);
    }

    void write_place(const Frame& frame) {
        member_or_null("file", frame.file);
        member("line", frame.line == 0 ? std::nullopt : std::optional(frame.line));
        member_or_null("binary", frame.binary);
        member("address", frame.address);
    }

    void write(const Frame* frame) {
        frame != nullptr ? member("function", frame->name()) : key("function").value(std::nullopt);
        write_place(frame != nullptr ? *frame : Frame());
        member("inlined", frame != nullptr && frame->is_inlined);
    }

    void write_stack(std::string_view name, const symbols::Frames& frames) {
        rows(
            name, frames, [&](const Frame* frame) { write(frame); }, SIZE_MAX);
    }

    void write(const Distribution& durations) {
        member("min_ns", durations.min());
        member("mean_ns", durations.mean());
        for (const auto& [name, thousandths] :
             {std::pair("p50_ns", 500), {"p90_ns", 900}, {"p95_ns", 950}, {"p99_ns", 990}, {"p999_ns", 999}})
            member(name, durations.quantile(thousandths));
        member("max_ns", durations.max());
        const auto write_bar = [&](const Distribution::Bar& bar) {
            member("min_ns", bar.min);
            member("max_ns", bar.max);
            member("count", bar.count);
        };
        rows("histogram", durations.histogram(histogram_fineness), write_bar, SIZE_MAX);
    }

    void write_trace() {
        const Pass& pass = *report_.pass;
        const Losses& losses = pass.losses();
        member("begin_ns", pass.span().begin);
        member("end_ns", pass.span().end);
        member("step_ns", report_.steps.length());
        member("event_count", report_.event_count);
        member("discarded", losses.tally.discarded);
        member("overwritten", losses.tally.overwritten);
        member("lost_packets", losses.tally.lost_packets);
        member("has_unknown_losses", losses.tally.has_unknown_losses);
        member("damaged", losses.is_damaged);
        member("starts_in_mid_run", losses.whole_from.has_value());
        key("warnings").array([&] {
            for (const Caveat& caveat : report_.caveats) value(caveat.text);
            for (const symbols::Problem& problem : report_.symbol_problems) value(problem.message);
        });
        rows("binary_problems", report_.symbol_problems, [&](const symbols::Problem& problem) {
            constexpr std::string_view kinds[] = {"unmapped", "missing",  "stale",
                                                  "stripped", "no_lines", "unused"};
            member("kind", kinds[size_t(problem.kind)]);
            member_or_null("binary", problem.binary);
        });
    }

    void write(const MemoryReport::Use& use) {
        member("allocations", use.allocations);
        member("allocated_bytes", use.allocated_bytes);
        member("peak_bytes", use.peak_bytes);
        member("peak_time_ns", use.peak_time);
        member("bytes_at_peak", use.bytes_at_peak);
        member("live_bytes", use.live.value());
        rows(
            "over_time", use.live.changes(),
            [&](const Level::Change& change) {
                member("step", change.step);
                member("max_bytes", change.highest);
                member("bytes", change.last);
            },
            SIZE_MAX);
    }

    void write(const MemoryReport::Group& group) {
        member("bytes", group.bytes);
        member("blocks", group.blocks);
        member("kept_by_runtime", group.is_runtime);
        write_stack("stack", group.stack);
        write_stack("library_frames", group.library_frames);
    }

    void write(const MemoryReport& memory) {
        write(memory.total);
        member("frees", memory.frees);
        member("live_blocks", memory.live_blocks);
        member("unknown_frees", memory.anomalies.unknown_frees);
        member("inherited_frees", memory.anomalies.inherited_frees);
        member("missed_frees", memory.anomalies.missed_frees);
        member("failed_allocations", memory.anomalies.failed_allocations);
        rows("leaks", memory.leaks, [&](const MemoryReport::Group& leak) {
            write(leak);
            rows("processes", leak.processes, [&](const Process* process) { write(*process); });
        });
        rows("peak_holders", memory.peak_holders, [&](const MemoryReport::Group& group) { write(group); });
        rows("sites", memory.sites, [&](const MemoryReport::Site& site) {
            write(site.frame);
            member("allocations", site.allocations);
            member("bytes", site.bytes);
            member("live_bytes", site.live_bytes);
        });
        const auto write_owner = [&](const auto& owner) {
            write(*owner.first);
            write(owner.second);
        };
        rows("processes", memory.processes, write_owner);
        rows("threads", memory.threads, write_owner);
    }

    void write(const FunctionReport& profile) {
        member("calls", profile.calls);
        member("total_ns", profile.total_time);
        member("unwound_calls", profile.repairs.unwound);
        member("open_at_start", profile.repairs.open_at_start);
        member("open_at_end", profile.repairs.open_at_end);
        member("unmatched_exits", profile.repairs.stray_exits);
        rows("functions", profile.functions, [&](const FunctionReport::Function& function) {
            member("name", function.frame->name());
            write_place(*function.frame);
            member("calls", function.durations.count());
            member("total_ns", function.total_time);
            member("self_ns", function.self_time);
            write(function.durations);
        });
        const auto write_node = [&](const FunctionReport::Node& node) {
            member("name", profile.functions[node.function].frame->name());
            member("function", node.function);
            member("depth", node.depth);
            member("calls", node.calls);
            member("total_ns", node.total_time);
            member("self_ns", node.self_time);
        };
        rows("tree", profile.tree, write_node, SIZE_MAX);
    }

    void write(const LockReport::Use& use) {
        member("acquisitions", use.acquisitions);
        member("contentions", use.contentions);
        member("failures", use.failures);
        member("wait_ns", use.wait_time);
        member("max_wait_ns", use.longest_wait);
        member("hold_ns", use.hold_time);
        member("max_hold_ns", use.longest_hold);
    }

    void write(const LockReport& profile) {
        const auto write_site = [&](const LockReport::Site& site) {
            write(site.frame);
            write(site.use);
        };
        write(profile.total);
        rows("locks", profile.locks, [&](const LockReport::Mutex& mutex) {
            member("address", mutex.address);
            member_or_null("name", mutex.name);
            write(*mutex.process);
            write(mutex.use);
            rows("sites", mutex.sites, write_site);
        });
        rows("sites", profile.sites, write_site);
        rows("still_waiting", profile.blocked_threads, [&](const LockReport::BlockedThread& blocked) {
            write(*blocked.thread);
            member("address", profile.locks[blocked.lock].address);
            member("since_ns", blocked.since);
            key("site").object([&] { write(blocked.site); });
            member("holder_tid", blocked.holder != nullptr ? blocked.holder->tid : std::nullopt);
            key("holder_site").object([&] { write(blocked.holder_site); });
        });
        key("waits").object([&] { write(profile.waits); });
        key("holds").object([&] { write(profile.holds); });
    }

    void write(const RangeReport& profile) {
        rows("ranges", profile.ranges, [&](const RangeReport::Kind& kind) {
            member("name", kind.name);
            member("count", kind.durations.count());
            member("total_ns", kind.durations.total());
            member("unfinished", kind.unfinished);
            member("unmatched_ends", kind.stray_ends);
            write(kind.durations);
            rows("slowest", kind.slowest, [&](const RangeReport::Instance& instance) {
                member("duration_ns", instance.duration);
                member("begin_ns", instance.begin);
                write(*instance.thread);
                key("fields").object([&] {
                    for (const auto& field : instance.fields)
                        std::visit([&](const auto& content) { escaped_key(field.first).value(content); },
                                   field.second);
                });
            });
        });
    }

    void write(const EventReport& profile) {
        const ctf::TimeRange& span = report_.pass->span();
        const double seconds = static_cast<double>(elapsed(span.begin, span.end)) / 1e9;
        numbers("over_time", profile.counts);
        rows("events", profile.kinds, [&](const EventReport::Kind& kind) {
            member("name", kind.name);
            member("count", kind.count);
            member("per_second", static_cast<double>(kind.count) / seconds);
            member("first_ns", kind.first);
            member("last_ns", kind.last);
            numbers("over_time", kind.counts);
            if (!kind.values) return;
            key("values").object([&] {
                member("min", kind.values->min);
                member("mean", kind.values->mean);
                member("max", kind.values->max);
                member("last", kind.values->last);
            });
        });
        rows("threads", profile.threads, [&](const Thread* thread) {
            write(*thread);
            member("count", thread->events);
        });
    }

    const Report& report_;
    std::optional<Subject> subject_;
    size_t max_rows_;
};

}  // namespace

void write_json(const Report& report, std::optional<Subject> subject, size_t max_rows, io::Output& output) {
    ReportWriter(report, subject, max_rows, output).run();
}

}  // namespace furrow::report
