#pragma once

#include <functional>

#include "collector/buffer_sets.hpp"
#include "collector/drain/workers.hpp"
#include "collector/live_pace.hpp"

namespace furrow::collector {

/// Turns a session's buffers into traces. The thread that constructs it is the session's collector, and
/// drives it. It carries on where an earlier one stopped, however that ended.
class Collector {
public:
    /// `output` is a folder or the URL of a relay. If it is empty, events are never taken out of the buffers.
    /// `live_timer` is in microseconds. Throws if the session has a collector.
    Collector(const std::filesystem::path& session, session::TraceSettings settings,
              const std::string& output, uint32_t live_timer = 0);

    /// Drains the known buffers; a slow relay gets only what it accepts within a short timeout. Looks for new
    /// buffers if a search is due or `thoroughly` is set.
    void collect(bool thoroughly = false) { run_round(thoroughly ? Effort::thorough : Effort::routine); }
    /// Does a thorough collect(), then waits until the sink has acknowledged the data.
    void flush();
    /// While set, collect() leaves the events where they are, as a flight recorder does.
    void hold(bool holds) noexcept { holds_ = holds || !sink_->keeps_anything(); }

    /// Calls collect(), and does the caller's own work. Returns the nanoseconds after which it is due again,
    /// or nothing to end the loop.
    using Round = std::function<std::optional<uint64_t>()>;
    /// The collector's loop. It sleeps between rounds, until the next is due, writers need one, or wake() is
    /// called.
    void run(const Round& round);
    /// For a round that has no work of its own ahead: the sleep after it may go on for as long as nothing
    /// happens. The time that the round returns is then only that between two quick looks.
    void allow_dozing() noexcept { may_doze_ = true; }
    /// Ends the current sleep, or else the next one. Safe in any thread or signal handler.
    void wake() noexcept;

    /// Throws if the relay is out of reach.
    void start_recording();
    /// Stops the writers, even those that do not hear the doorbell, and collects what they wrote.
    void stop_recording();
    /// Marks the session as stopped without draining it, so that no writer waits for space.
    void give_up() noexcept { role_.status().recording.store(0); }
    void ask_for_state_dump() noexcept;
    bool is_recording() const noexcept;
    bool has_started() const noexcept { return role_.status().dump_serial.load() != 0; }

    /// Completes the current chunk, and returns where its archive is.
    std::string rotate();
    bool can_rotate() const { return sink_->is_open() && sink_->trouble().empty(); }
    uint64_t chunk_bytes() const { return total().bytes - checkpoint_.bytes_before; }
    /// Deletes the current chunk and what the buffers hold.
    void clear();
    /// Frees the memory of a channel's records that are `age` nanoseconds old. Returns how many bytes that
    /// was.
    uint64_t reclaim(uint32_t channel, Reclamation wanted);
    /// Commits the memory of the channel's buffers that lack it. Throws if there is no room.
    void preallocate(uint32_t channel);
    /// Takes a new reading of the wall clock into the metadata.
    void regenerate_metadata();
    /// Ends the session. Returns the last chunk's archive, if there were rotations and it is not empty.
    std::string finish();

    /// Snapshots are numbered from 0 over the session's life.
    uint64_t take_snapshot_number();

    void note_failure(const std::string& failure) { sets_.note_failure(failure); }
    bool has_programs() const noexcept { return sets_.has_programs(); }
    bool has_java_events() const noexcept { return sets_.has_java_events(); }
    Tally total() const { return sets_.total(); }
    Report report() const;
    const os::Directory& folder() const noexcept { return folder_; }
    const session::ConfigFile& config() const noexcept { return config_; }
    const session::TraceSettings& settings() const noexcept { return settings_; }
    const Checkpoint& checkpoint() const noexcept { return checkpoint_; }

private:
    enum class Effort { routine, thorough, complete };
    using Processes = std::map<const BufferSet*, std::set<pid_t>>;

    void sleep(uint64_t nanoseconds);
    void doze(uint64_t nanoseconds);
    void read_signs(Signs& signs);
    void sample_clock();
    void run_round(Effort effort);
    /// Returns the sets whose processes had ended before the search.
    std::vector<std::string> search();
    void write_out(const std::vector<Job>& jobs, Effort effort);
    /// Waits for a relay, for as long as that makes progress.
    void deliver();
    void tend_link();
    Processes ended_processes();
    void begin_chunk(const Processes& ended, uint64_t turn, uint64_t until);
    void replace_deleted_traces();
    void plan_next_round(const std::vector<Job>& jobs);
    void remove_abandoned(const std::vector<std::string>& abandoned, size_t kept);

    os::Directory folder_;
    session::CollectorRole role_;
    os::Directory buffers_;
    os::Directory progress_;
    session::TraceSettings settings_;
    session::ConfigFile config_;
    CheckpointFile checkpoint_;
    std::unique_ptr<Sink> sink_;
    TimeMap times_;
    BufferSets sets_;
    LivePace viewers_;
    Workers workers_;

    bool holds_;
    uint64_t searched_at_ = 0;
    uint64_t observed_at_ = 0;
    uint64_t due_at_ = UINT64_MAX;
    /// Whether the last round found lanes to drain, which it may not have been able to empty.
    bool has_backlog_ = false;
    /// The time, on the trace's clock, of the last round in which the link was open.
    uint64_t linked_at_ = 0;
    bool may_doze_ = false;
    /// The latest, and when they were first seen.
    Signs signs_;
    uint64_t signs_read_at_ = 0;
    std::atomic<bool> woken_{false};
};

}  // namespace furrow::collector
