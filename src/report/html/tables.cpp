#include "report/html/tables.hpp"

#include <fmt/core.h>

#include <numeric>

#include "analysis/model/names.hpp"
#include "analysis/profiles/profile.hpp"
#include "report/html/table.hpp"

// Which tables the page shows, and with which columns.
namespace furrow::report::html {
namespace {

class TablesWriter {
public:
    using Row = analysis::Row;

    TablesWriter(io::JsonWriter& json, const analysis::Pass& pass, InstanceWriter& instances, Labels& labels)
        : json_(json),
          pass_(pass),
          origin_(pass.span().begin),
          names_processes_(pass.processes().size() > 1),
          instances_(instances),
          labels_(labels) {}

    void add_callbacks(const std::vector<analysis::RosCallback>& callbacks) {
        using analysis::RosCallback, analysis::Type;
        std::vector<uint32_t> indexes(callbacks.size());
        std::iota(indexes.begin(), indexes.end(), 0);
        analysis::sort_descending(indexes,
                                  [&](uint32_t index) { return callbacks[index].durations.total(); });
        const auto details =
            analysis::Schema<RosCallback>()
                .add("symbol", Type::text, &RosCallback::symbol)
                .add("node", Type::text, &RosCallback::node)
                .add("trigger", Type::text, &RosCallback::trigger)
                .add("process", Type::process, &RosCallback::process)
                .add("count", Type::count, [](const RosCallback& each) { return each.durations.count(); })
                .add("total_ns", Type::duration,
                     [](const RosCallback& each) { return each.durations.total(); })
                .include(&RosCallback::durations, analysis::duration_schema());
        const auto schema =
            analysis::Schema<uint32_t>()
                .add("index", Type::number, std::identity())
                .include([&](uint32_t index) -> const RosCallback& { return callbacks[index]; }, details);
        const auto index_of = [](const Row& row) { return static_cast<uint32_t>(row.number("index")); };
        const PageColumn symbol{.title = "Callback", .key = {}, .label = [&](const Row& row) {
                                    return labels_.add_distinct(row.text("symbol"), index_of(row));
                                }};
        const PageColumn slowest{
            .title = {}, .key = "slowest", .write = [&](io::JsonWriter& json, const Row& row) {
                instances_.write_slowest(json, index_of(row));
            }};
        const std::vector<PageColumn> columns{symbol,
                                              {"Node", "node"},
                                              {"Called for", "trigger"},
                                              {"Process", "process"},
                                              {"Count", "count"},
                                              {"Total", "total_ns"},
                                              {"p50", "p50_ns"},
                                              {"p99", "p99_ns"},
                                              {"Slowest", "max_ns"},
                                              {"", "histogram"},
                                              slowest};
        write_table(json_, {"ranges", "ROS 2 callbacks", 5, columns, "ros2:callback"}, schema.table(indexes),
                    labels_, origin_);
    }

    void add_ranges(const Row& ranges) {
        const PageColumn slowest{
            .title = {}, .key = "slowest", .write = [this](io::JsonWriter& json, const Row& row) {
                instances_.write_slowest(json, row);
            }};
        add("ranges", "Ranges", ranges.table("ranges"), 2,
            {{"Range", "label"},
             {"Count", "count"},
             {"Total", "total_ns"},
             {"p50", "p50_ns"},
             {"p90", "p90_ns"},
             {"p99", "p99_ns"},
             {"Slowest", "max_ns"},
             {"Unfinished", "unfinished"},
             {"", "histogram"},
             slowest});
    }

    void add_cpu(const Row& cpu) {
        add("cpu", "Samples by function", cpu.table("functions"), 1,
            {{"Function", "function"}, {"Self", "self_ns"}, {"Total", "total_ns"}, {"Samples", "samples"}});
        add("cpu", "Samples by line", cpu.table("lines"), 1,
            {{"Line", "function"}, {"Self", "self_ns"}, {"Total", "total_ns"}, {"Samples", "samples"}});
        add("cpu", "Threads by state", cpu.table("threads"), 1,
            {{"Thread", "thread"},
             {"Running", "running_ns"},
             {"Preempted", "preempted_ns"},
             {"Locks", "lock_ns"},
             {"I/O", "io_ns"},
             {"Sleep", "sleep_ns"},
             {"Other", "other_ns"}});
        add("cpu", "Off the CPU", cpu.table("off_cpu"), 1,
            {{"Cause", "description"}, {"Time", "ns"}, {"Times", "count"}, {"", "stack"}});
    }

    void add_functions(const Row& functions) {
        add("functions", "Functions", functions.table("functions"), 3,
            {{"Function", "function"},
             {"Calls", "calls"},
             {"Total", "total_ns"},
             {"Self", "self_ns"},
             {"p50", "p50_ns"},
             {"p99", "p99_ns"},
             {"Slowest", "max_ns"},
             {"", "histogram"}});
    }

    void add_memory(const Row& memory, const analysis::NotableBlocks& blocks) {
        using shm::Verdict;
        const std::vector<InstanceWriter::Blocks> leaked = instances_.regroup_leaks();
        const auto add_leaks = [&](const char* title, Verdict verdict) {
            add_groups(title, memory.table("by_verdict")[size_t(verdict)].table("brief_groups"),
                       names_processes_, leaked[size_t(verdict)]);
        };
        if (pass_.is_start_cut())
            add("memory", "Growth", memory.table("growth"), 1,
                {{"Allocated by", "function"},
                 {"Grew by", "bytes"},
                 {"From", "start_bytes"},
                 {"To", "end_bytes"}});
        add_leaks("Leaks: lost", Verdict::lost);
        add_leaks("Indirectly lost", Verdict::indirectly_lost);
        add_leaks("Possibly lost", Verdict::possibly_lost);
        add_leaks(memory.get<bool>("checked_at_exit") ? "Never freed, and not checked"
                  : pass_.is_end_cut()                ? "Live at the end"
                                                      : "Leaks: never freed",
                  Verdict::unchecked);
        add_leaks("Still reachable", Verdict::reachable);
        add_groups("Held at the peak", memory.table("brief_peak_holders"), false,
                   instances_.regroup("held", analysis::shown_of_peak_holder,
                                      blocks.held_at(pass_, memory.get<int64_t>("peak_time_ns"))));
        std::vector<PageColumn> site_columns{{"Allocated in", "function"},
                                             {"Allocations", "allocations"},
                                             {"Bytes", "bytes"},
                                             {"Never freed", "live_bytes"}};
        if (pass_.heap().sampling_interval() == 0)
            site_columns.push_back({"Temporary", "temporary_allocations"});
        add("memory", "Busiest call sites", memory.table("sites"), 1, site_columns);
        add("memory", "Mapped beside the heap", memory.table("mappers"), 3,
            {{"Mapped in", "function"},
             {"Called from", "caller", ""},
             {"Through", "library_function", ""},
             {"Most at once", "bytes"},
             {"Calls", "blocks"},
             {"", "stack"}});
        const std::vector<PageColumn> columns{
            {"Thread", "thread"},           {"Process", "process"},
            {"Allocations", "allocations"}, {"Allocated", "allocated_bytes"},
            {"Peak", "peak_bytes"},         {"Peak at", "peak_time_ns"},
            {"Never freed", "live_bytes"}};
        add("memory", "Memory by thread", memory.table("threads"), 4, columns);
        InstanceWriter::Blocks kept = leaked[size_t(Verdict::reachable)];
        kept.by_row.insert(leaked[size_t(Verdict::unchecked)].by_row.begin(),
                           leaked[size_t(Verdict::unchecked)].by_row.end());
        add_groups("Kept on purpose by the C and C++ libraries", memory.table("runtime_leaks"),
                   names_processes_, kept);
        add_leaks("Suppressed", Verdict::suppressed);
    }

    void add_locks(const Row& locks) {
        const PageColumn awaited{.title = "For", .key = {}, .label = [this](const Row& row) {
                                     return lock_label(row.table("lock")[0],
                                                       row.table("lock")[0].text("kind"));
                                 }};
        const std::vector<PageColumn> columns{{"Waiting in", "site"},
                                              {"Thread", "thread"},
                                              awaited,
                                              {"Held by", "holder", "(unknown)"},
                                              {"Locked in", "holder_site", ""},
                                              {"Since", "since_ns"}};
        add("locks", "Still waiting at the end", locks.table("still_waiting"), 5, columns);
        add_contention("Locks", locks.table("held_locks"),
                       {.title = "Lock",
                        .key = {},
                        .label = [this](const Row& row) { return lock_label(row, row.text("kind")); }},
                       locks.get<bool>("has_other_kinds"));
        if (const analysis::Table sites = locks.table("sites");
            sites.size() > 1 || (!sites.empty() && sites[0].frame("function") != nullptr))
            add_contention("Locks by call site", sites, {"Locked in", "function"});
        const PageColumn condition{.title = "Condition", .key = {}, .label = [this](const Row& row) {
                                       return lock_label(row, "condition");
                                   }};
        add("locks", "Waits for a signal, which count nowhere else", locks.table("idle_waits"), 3,
            {condition,
             {"Waits", "waits"},
             {"Timed out", "timeouts"},
             {"Waited", "wait_ns"},
             {"Longest wait", "max_wait_ns"}});
        add("locks", "Waiting and holding", locks.table("timings"), 2,
            {{"All locks", "name"},
             {"Count", "count"},
             {"Total", "total_ns"},
             {"p50", "p50_ns"},
             {"p99", "p99_ns"},
             {"Longest", "max_ns"},
             {"", "histogram"}});
    }

    void add_events(const Row& events) {
        add("events", "Events", events.table("events"), 1,
            {{"Event", "label"},
             {"Count", "count"},
             {"Rate", "per_second"},
             {"First", "first_ns"},
             {"Last", "last_ns"}});
    }

private:
    /// The parameters are those of PageTable.
    void add(const char* section, const char* title, const analysis::Table& table, size_t order,
             std::vector<PageColumn> columns) {
        write_table(json_, {section, title, order, std::move(columns)}, table, labels_, origin_);
    }

    void add_groups(const char* title, const analysis::Table& groups, bool names_owners,
                    const InstanceWriter::Blocks& blocks) {
        // Ten blocks for every row would leave space for few rows.
        constexpr size_t fully_listed_rows = 100;
        size_t rows = 0;
        const auto write_blocks = [&](io::JsonWriter& json, const Row& row) {
            instances_.write_blocks(json, blocks, row, rows++ < fully_listed_rows ? SIZE_MAX : 1);
        };
        std::vector<PageColumn> columns{
            {"Allocated in", "function"}, {"Called from", "caller", ""}, {"Through", "library_function", ""},
            {"Bytes", "bytes"},           {"Blocks", "blocks"},          {"", "stack"}};
        const bool holds_more = !groups.empty() && blocks.key == "leaked" && groups.sum("held_blocks") > 0;
        if (holds_more) columns.push_back({"With what they hold", "bytes_with_held"});
        const size_t order = holds_more ? columns.size() - 1 : 3;
        // A row then shows the stack of its largest part.
        if (groups.sum("stack_count") > groups.size()) columns.push_back({"Stacks", "stack_count"});
        columns.push_back({.title = {}, .key = blocks.key, .write = write_blocks});
        if (names_owners) columns.push_back({"Process", "owners"});
        add("memory", title, groups, order, columns);
    }

    void add_contention(const char* title, const analysis::Table& table, const PageColumn& subject,
                        bool names_kinds = false) {
        std::vector<PageColumn> columns{subject,
                                        {"Acquired", "acquisitions"},
                                        {"Contended", "contentions"},
                                        {"Waited", "wait_ns"},
                                        {"Longest wait", "max_wait_ns"},
                                        {"Held", "hold_ns"},
                                        {"Longest hold", "max_hold_ns"}};
        if (names_kinds)
            columns.push_back({.title = "Kind", .key = {}, .label = [this](const Row& row) {
                                   return labels_.add(row.text("full_kind"));
                               }});
        add("locks", title, table, 3, columns);
    }

    /// The label links to the line that has waited longest for the lock.
    uint32_t lock_label(const Row& lock, std::string_view kind) {
        const analysis::Value variable = lock["name"];
        std::string name = std::holds_alternative<std::string>(variable)
                               ? std::get<std::string>(variable)
                               : fmt::format("{} {:#x}", kind, lock.number("address"));
        if (names_processes_) name += " in " + name_with_id(*lock.get<const analysis::Process*>("process"));
        const symbols::Frame* const site = lock.frame("main_site");
        return site != nullptr ? labels_.add(name, site->file, site->line) : labels_.add(name);
    }

    io::JsonWriter& json_;
    const analysis::Pass& pass_;
    int64_t origin_;
    bool names_processes_;
    InstanceWriter& instances_;
    Labels& labels_;
};

}  // namespace

void write_tables(io::JsonWriter& json, const analysis::Report& report, const analysis::Overview& overview,
                  const analysis::NotableBlocks& blocks, InstanceWriter& instances, Labels& labels) {
    using analysis::Subject;
    TablesWriter writer(json, *report.pass, instances, labels);
    json.array([&] {
        if (const auto ranges = report.find(Subject::ranges)) {
            writer.add_callbacks(overview.ros.callbacks());
            writer.add_ranges(*ranges);
        }
        if (const auto cpu = report.find(Subject::cpu)) writer.add_cpu(*cpu);
        if (const auto functions = report.find(Subject::functions)) writer.add_functions(*functions);
        if (const auto memory = report.find(Subject::memory)) writer.add_memory(*memory, blocks);
        if (const auto locks = report.find(Subject::locks)) writer.add_locks(*locks);
        if (const auto events = report.find(Subject::events)) writer.add_events(*events);
    });
}

}  // namespace furrow::report::html
