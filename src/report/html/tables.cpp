#include "report/html/tables.hpp"

#include <fmt/core.h>

#include "analysis/model/names.hpp"
#include "report/html/table.hpp"

// Which tables the page shows, and with which columns.
namespace furrow::report::html {
namespace {

class TablesWriter {
public:
    using Row = analysis::Row;

    TablesWriter(io::JsonWriter& json, const analysis::Pass& pass, Labels& labels)
        : json_(json),
          origin_(pass.span().begin),
          names_processes_(pass.processes().size() > 1),
          labels_(labels) {}

    void add_ranges(const Row& ranges) {
        add("ranges", "Ranges", ranges.table("ranges"), 2,
            {{"Range", "name"},
             {"Count", "count"},
             {"Total", "total_ns"},
             {"p50", "p50_ns"},
             {"p90", "p90_ns"},
             {"p99", "p99_ns"},
             {"Slowest", "max_ns"},
             {"Unfinished", "unfinished"},
             {"", "histogram"},
             {"", "slowest"}});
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

    void add_memory(const Row& memory) {
        add_groups("Leaks: never freed", memory.table("own_leaks"), names_processes_);
        add_groups("Held at the peak", memory.table("peak_holders"), false);
        add("memory", "Busiest call sites", memory.table("sites"), 1,
            {{"Allocated in", "function"},
             {"Allocations", "allocations"},
             {"Bytes", "bytes"},
             {"Never freed", "live_bytes"}});
        const std::vector<PageColumn> columns{
            {"Thread", "thread"},           {"Process", "process"},
            {"Allocations", "allocations"}, {"Allocated", "allocated_bytes"},
            {"Peak", "peak_bytes"},         {"Peak at", "peak_time_ns"},
            {"Never freed", "live_bytes"}};
        add("memory", "Memory by thread", memory.table("threads"), 4, columns, true);
        add_groups("Kept on purpose by the C and C++ libraries", memory.table("runtime_leaks"),
                   names_processes_);
    }

    void add_locks(const Row& locks) {
        const PageColumn awaited{.title = "For", .key = {}, .label = [this](const Row& row) {
                                     return lock_label(row.table("lock")[0]);
                                 }};
        const std::vector<PageColumn> columns{{"Waiting in", "site"},
                                              {"Thread", "thread"},
                                              awaited,
                                              {"Held by", "holder", "(unknown)"},
                                              {"Since", "since_ns"}};
        add("locks", "Still waiting at the end", locks.table("still_waiting"), 4, columns, true);
        add_contention(
            "Locks", locks.table("locks"),
            {.title = "Lock", .key = {}, .label = [this](const Row& row) { return lock_label(row); }});
        if (const analysis::Table sites = locks.table("sites");
            sites.size() > 1 || sites[0].frame("function") != nullptr)
            add_contention("Locks by call site", sites, {"Locked in", "function"});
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
            {{"Event", "name"},
             {"Count", "count"},
             {"Rate", "per_second"},
             {"First", "first_ns"},
             {"Last", "last_ns"}});
    }

private:
    /// The parameters are those of PageTable.
    void add(const char* section, const char* title, const analysis::Table& table, size_t order,
             std::vector<PageColumn> columns, bool labels_from_right = false) {
        write_table(json_, {section, title, order, std::move(columns), labels_from_right}, table, labels_,
                    origin_);
    }

    void add_groups(const char* title, const analysis::Table& groups, bool names_owners) {
        std::vector<PageColumn> columns{
            {"Allocated in", "function"}, {"Called from", "caller", ""}, {"Through", "library_function", ""},
            {"Bytes", "bytes"},           {"Blocks", "blocks"},          {"", "stack"}};
        if (names_owners) columns.push_back({"Process", "owners"});
        add("memory", title, groups, 3, columns);
    }

    void add_contention(const char* title, const analysis::Table& table, const PageColumn& subject) {
        add("locks", title, table, 3,
            {subject,
             {"Acquired", "acquisitions"},
             {"Contended", "contentions"},
             {"Waited", "wait_ns"},
             {"Longest wait", "max_wait_ns"},
             {"Held", "hold_ns"},
             {"Longest hold", "max_hold_ns"}});
    }

    /// The label links to the line that has waited longest for the lock.
    uint32_t lock_label(const Row& lock) {
        const analysis::Value variable = lock["name"];
        std::string name = std::holds_alternative<std::string>(variable)
                               ? std::get<std::string>(variable)
                               : fmt::format("mutex {:#x}", lock.number("address"));
        if (names_processes_) name += " in " + name_with_id(*lock.get<const analysis::Process*>("process"));
        const symbols::Frame* const site = lock.frame("main_site");
        return site != nullptr ? labels_.add(name, site->file, site->line) : labels_.add(name);
    }

    io::JsonWriter& json_;
    int64_t origin_;
    bool names_processes_;
    Labels& labels_;
};

}  // namespace

void write_tables(io::JsonWriter& json, const analysis::Report& report, Labels& labels) {
    using analysis::Subject;
    TablesWriter writer(json, *report.pass, labels);
    json.array([&] {
        if (const auto ranges = report.find(Subject::ranges)) writer.add_ranges(*ranges);
        if (const auto functions = report.find(Subject::functions)) writer.add_functions(*functions);
        if (const auto memory = report.find(Subject::memory)) writer.add_memory(*memory);
        if (const auto locks = report.find(Subject::locks)) writer.add_locks(*locks);
        if (const auto events = report.find(Subject::events)) writer.add_events(*events);
    });
}

}  // namespace furrow::report::html
