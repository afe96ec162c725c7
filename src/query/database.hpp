#pragma once

#include <mutex>
#include <set>

#include "analysis/trackers/pass.hpp"
#include "query/table.hpp"

namespace furrow::query {

/// Some traces as tables. Its methods may be called on several threads at once.
class Database {
public:
    /// Throws an Error if there is no trace, or if an option cannot be used.
    Database(std::vector<std::filesystem::path> paths, analysis::PassOptions options);

    /// Their names differ in more than case.
    const Tables& tables() const { return tables_; }
    /// Throws a UsageError with the nearest name if there is none.
    const Table& table(std::string_view name) const;
    std::vector<std::string> table_names() const;

    const ctf::Catalog& catalog() const { return pass_.catalog(); }
    const analysis::Vocabulary& vocabulary() const { return pass_.vocabulary(); }
    const analysis::Selection& selection() const { return pass_.options().selection; }
    /// The selection's events and time, for a reader.
    ctf::Selection chosen_events() const { return pass_.chosen_events(); }
    /// Whether it takes a pass to tell which events are wanted: by thread, or where snapshots overlap.
    bool needs_pass_for_events() const { return selection().threads.is_narrow() || pass_.has_repeats(); }
    /// A pass of its own, which tells `sink` of its progress.
    std::unique_ptr<analysis::Pass> make_pass(RowSink& sink) const;

    /// Gives `take` each loss in the selection's time. It reads only the headers of packets.
    void for_each_loss(const std::function<void(const ctf::Notice&)>& take) const;
    /// Of losses, of misspelt names in the selection, and whatever scans have noticed so far.
    std::vector<std::string> warnings() const;
    /// What has been met so far, with the place of each. At most a hundred.
    std::vector<std::string> damage() const;
    /// For scans to call.
    void add_warning(std::string line) const;

    /// Rising times that cut the events into parts of about `bytes` each.
    std::vector<int64_t> split_times(uint64_t bytes) const;

private:
    void take_notice(const ctf::Notice& notice) const;

    std::vector<std::filesystem::path> paths_;
    mutable std::mutex mutex_;
    // Guarded by the mutex. Each scan meets the same again.
    mutable std::set<std::string> damage_;
    mutable std::set<std::string> warnings_;
    /// It never runs. After the members above, since it reports to them while it is made.
    analysis::Pass pass_;
    Tables tables_;
};

// Each is in the file of its name.
void add_slice_tables(const Database& database, Tables& tables);
void add_stack_tables(const Database& database, Tables& tables);
void add_owner_tables(const Database& database, Tables& tables);
void add_event_tables(const Database& database, Tables& tables);

}  // namespace furrow::query
