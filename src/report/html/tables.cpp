#include "report/html/tables.hpp"

#include "analysis/model/names.hpp"
#include "report/html/table.hpp"

namespace furrow::report::html {
namespace {

using namespace analysis;

class TablesWriter {
public:
    TablesWriter(const Report& report, Labels& labels)
        : span_(report.pass->span()), names_processes_(report.pass->processes().size() > 1), labels_(labels) {
        if (report.ranges) add_ranges(*report.ranges);
        if (report.functions) add_functions(*report.functions);
        if (report.memory) add_memory(*report.memory);
        if (report.locks) add_locks(*report.locks);
        if (report.events) add_events(*report.events);
    }

    std::string json() const { return tables_.json(); }

private:
    uint64_t since_start(int64_t time) const { return elapsed(span_.begin, time); }
    uint32_t label_of(const symbols::Frame* frame) {
        return frame != nullptr ? labels_.add(*frame) : labels_.add("(place not recorded)");
    }

    std::string slowest_member(const std::vector<RangeReport::Instance>& slowest) {
        JsonList list;
        for (const RangeReport::Instance& instance : slowest) {
            std::string fields;
            for (const auto& [name, value] : instance.fields) {
                fields += (fields.empty() ? "" : ", ") + name + " = ";
                fields += std::visit([](const auto& held) { return fmt::format("{}", held); }, value);
            }
            list.add("[{},{},{},{}]", since_start(instance.begin), instance.duration,
                     labels_.add(analysis::name_with_id(*instance.thread)), script_string(fields, 100));
        }
        return slowest.empty() ? "" : ",\"slowest\":" + list.json();
    }

    void add_ranges(const RangeReport& report) {
        Table("ranges", "Ranges",
              {{"Range", "label"},
               {"Count", "count"},
               {"Total", "ns"},
               {"p50", "ns"},
               {"p90", "ns"},
               {"p99", "ns"},
               {"Slowest", "ns"},
               {"Unfinished", "count"}},
              2)
            .add_to(tables_, labels_, report.ranges, [&](const RangeReport::Kind& kind) {
                const Distribution& times = kind.durations;
                return row(histogram_member(times) + slowest_member(kind.slowest), labels_.add(kind.name),
                           times.count(), times.total(), times.quantile(500), times.quantile(900),
                           times.quantile(990), times.max(), kind.unfinished);
            });
    }

    void add_functions(const FunctionReport& report) {
        Table("functions", "Functions",
              {{"Function", "label"},
               {"Calls", "count"},
               {"Total", "ns"},
               {"Self", "ns"},
               {"p50", "ns"},
               {"p99", "ns"},
               {"Slowest", "ns"}},
              3)
            .add_to(tables_, labels_, report.functions, [&](const FunctionReport::Function& function) {
                const Distribution& times = function.durations;
                return row(histogram_member(times), label_of(function.frame), times.count(),
                           function.total_time, function.self_time, times.quantile(500), times.quantile(990),
                           times.max());
            });
    }

    void add_groups(const char* title, std::span<const MemoryReport::Group> groups) {
        std::vector<Column> columns{{"Allocated in", "label"},
                                    {"Called from", "label"},
                                    {"Through", "label"},
                                    {"Bytes", "bytes"},
                                    {"Blocks", "count"}};
        const bool has_owners = names_processes_ && !groups.empty() && !groups[0].processes.empty();
        if (has_owners) columns.push_back({"Process", "label"});
        Table("memory", title, std::move(columns), 3)
            .add_to(tables_, labels_, groups, [&](const MemoryReport::Group& group) {
                const uint32_t label = label_of(group.stack.empty() ? nullptr : group.stack[0]);
                const symbols::Frames callers = symbols::callers_in(group.stack);
                const uint32_t caller = callers.empty() ? labels_.add("") : label_of(callers[0]);
                const uint32_t library =
                    group.library_frames.empty() ? labels_.add("") : label_of(group.library_frames.back());
                const std::string stack = stack_member(group.stack, labels_);
                if (!has_owners) return row(stack, label, caller, library, group.bytes, group.blocks);
                return row(stack, label, caller, library, group.bytes, group.blocks,
                           labels_.add(analysis::name_with_id(group.processes)));
            });
    }

    void add_memory(const MemoryReport& report) {
        const auto first_of_runtime = std::ranges::find(report.leaks, true, &MemoryReport::Group::is_runtime);
        add_groups("Leaks: never freed", {report.leaks.begin(), first_of_runtime});
        add_groups("Held at the peak", report.peak_holders);
        Table("memory", "Busiest call sites",
              {{"Allocated in", "label"},
               {"Allocations", "count"},
               {"Bytes", "bytes"},
               {"Never freed", "bytes"}},
              1)
            .add_to(tables_, labels_, report.sites, [&](const MemoryReport::Site& site) {
                return row("", label_of(site.frame), site.allocations, site.bytes, site.live_bytes);
            });
        Table("memory", "Memory by thread",
              {{"Thread", "label"},
               {"Process", "label"},
               {"Allocations", "count"},
               {"Allocated", "bytes"},
               {"Peak", "bytes"},
               {"Peak at", "time"},
               {"Never freed", "bytes"}},
              4)
            .add_to(tables_, labels_, report.threads, [&](const auto& entry) {
                const auto& [thread, use] = entry;
                return row("", labels_.add(analysis::name_with_id(*thread)),
                           labels_.add(analysis::name_with_id(*thread->process)), use.allocations,
                           use.allocated_bytes, use.peak_bytes, since_start(use.peak_time), use.live.value());
            });
        add_groups("Kept on purpose by the C and C++ libraries", {first_of_runtime, report.leaks.end()});
    }

    /// It leads to the line that has waited longest for it.
    uint32_t label_of(const LockReport::Mutex& mutex) {
        std::string name = mutex.name.empty() ? fmt::format("mutex {:#x}", mutex.address) : mutex.name;
        if (names_processes_) name += " in " + analysis::name_with_id(*mutex.process);
        const symbols::Frame* const site = mutex.sites.empty() ? nullptr : mutex.sites[0].frame;
        return site != nullptr ? labels_.add(name, site->file, site->line) : labels_.add(name);
    }

    void add_locks(const LockReport& report) {
        Table("locks", "Still waiting at the end",
              {{"Waiting in", "label"},
               {"Thread", "label"},
               {"For", "label"},
               {"Held by", "label"},
               {"Since", "time"}},
              4)
            .add_to(tables_, labels_, report.blocked_threads, [&](const LockReport::BlockedThread& blocked) {
                return row("", label_of(blocked.site), labels_.add(analysis::name_with_id(*blocked.thread)),
                           label_of(report.locks[blocked.lock]),
                           labels_.add(blocked.holder != nullptr ? analysis::name_with_id(*blocked.holder)
                                                                 : "(unknown)"),
                           since_start(blocked.since));
            });
        const auto table = [](const char* title, const char* subject) {
            return Table("locks", title,
                         {{subject, "label"},
                          {"Acquired", "count"},
                          {"Contended", "count"},
                          {"Waited", "ns"},
                          {"Longest wait", "ns"},
                          {"Held", "ns"},
                          {"Longest hold", "ns"}},
                         3);
        };
        const auto use_row = [](uint32_t label, const LockReport::Use& use) {
            return row("", label, use.acquisitions, use.contentions, use.wait_time, use.longest_wait,
                       use.hold_time, use.longest_hold);
        };
        table("Locks", "Lock").add_to(tables_, labels_, report.locks, [&](const LockReport::Mutex& mutex) {
            return use_row(label_of(mutex), mutex.use);
        });
        if (std::ranges::any_of(report.sites,
                                [](const LockReport::Site& site) { return site.frame != nullptr; })) {
            table("Locks by call site", "Locked in")
                .add_to(tables_, labels_, report.sites, [&](const LockReport::Site& site) {
                    return use_row(label_of(site.frame), site.use);
                });
        }
        const std::vector<std::pair<const char*, const Distribution*>> both = {{"Waits", &report.waits},
                                                                               {"Holds", &report.holds}};
        Table("locks", "Waiting and holding",
              {{"All locks", "label"},
               {"Count", "count"},
               {"Total", "ns"},
               {"p50", "ns"},
               {"p99", "ns"},
               {"Longest", "ns"}},
              2)
            .add_to(tables_, labels_, both, [&](const auto& entry) {
                const Distribution& times = *entry.second;
                return row(histogram_member(times), labels_.add(entry.first), times.count(), times.total(),
                           times.quantile(500), times.quantile(990), times.max());
            });
    }

    void add_events(const EventReport& report) {
        const double seconds = static_cast<double>(since_start(span_.end)) / 1e9;
        Table("events", "Events",
              {{"Event", "label"}, {"Count", "count"}, {"Rate", "rate"}, {"First", "time"}, {"Last", "time"}},
              1)
            .add_to(tables_, labels_, report.kinds, [&](const EventReport::Kind& kind) {
                const double rate = seconds > 0 ? static_cast<double>(kind.count) / seconds : 0;
                return row("", labels_.add(kind.name), kind.count, rate, since_start(kind.first),
                           since_start(kind.last));
            });
    }

    ctf::TimeRange span_;
    bool names_processes_;
    Labels& labels_;
    JsonList tables_;
};

}  // namespace

std::string tables_json(const Report& report, Labels& labels) { return TablesWriter(report, labels).json(); }

}  // namespace furrow::report::html
