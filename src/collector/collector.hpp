#pragma once

#include <set>

#include "collector/buffer_set.hpp"

namespace furrow::collector {

struct Report {
    Tally tally;
    /// Bytes of the largest event that was too large.
    uint64_t largest_refused = 0;
    /// Why part of the trace could not be written.
    std::set<std::string> failures;
    /// What the programs had to say.
    std::set<std::string> notices;
    /// The name and log level of each event that the programs have, recorded or not.
    std::set<std::pair<std::string, int32_t>> events;
};

/// Turns a session's buffers into traces. One thread drives it; it starts others while there is much to do.
class Collector {
public:
    Collector(const std::filesystem::path& session, TraceSettings settings,
              const std::filesystem::path& output);

    /// Writes out all that the known buffers hold. Looks for new ones if that is due, or `thoroughly` is set.
    void collect(bool thoroughly = false);

    /// Returns when writers need a collect(), at wake(), or after `nanoseconds`.
    void rest(uint64_t nanoseconds);
    /// For any thread. Ends the current rest(), or else the next.
    void wake() noexcept;

    /// Stops the writers, even those that no longer look at the config, and collects what they wrote.
    void stop_recording();

    bool has_programs() const noexcept;
    Report report() const;
    const StatusPage& status() const noexcept { return status_; }

private:
    void find_buffers();
    void plan_next_round(const std::vector<Job>& jobs);
    void run(std::vector<Job>& jobs);
    template <typename Action>
    void for_each_channel(Action action) const;

    os::Directory folder_;
    os::Directory buffers_;
    os::Directory progress_;
    os::Directory output_;
    TraceSettings settings_;
    ConfigFile config_;
    StatusPage status_;
    TimeMap times_;

    std::map<std::string, BufferSet> sets_;
    std::set<std::string> failures_;
    uint64_t searched_at_ = 0;
    uint64_t observed_at_ = 0;
    uint64_t due_at_ = UINT64_MAX;
    /// One for each thread that may work at once.
    std::vector<Workspace> workspaces_;
    std::atomic<bool> woken_{false};
};

}  // namespace furrow::collector
