#pragma once

#include "collector/buffer_sets.hpp"
#include "collector/workers.hpp"

namespace furrow::collector {

/// Turns a session's buffers into traces. The thread that constructs it is the session's collector, and
/// drives it. It carries on where an earlier one stopped, however that ended.
class Collector {
public:
    /// Without `output` it never takes events out of the buffers. Throws if the session has a collector.
    Collector(const std::filesystem::path& session, TraceSettings settings,
              std::optional<std::filesystem::path> output);

    /// Writes out all that the known buffers hold. Looks for new ones if that is due, or `thoroughly` is set.
    void collect(bool thoroughly = false);
    /// While set, collect() leaves the events where they are, as a flight recorder does.
    void hold(bool holds) noexcept { holds_ = holds || !chunks_.has_output(); }

    /// Returns when writers need a collect(), at wake(), or after `nanoseconds`.
    void rest(uint64_t nanoseconds);
    /// For any thread or signal handler. Ends the current rest(), or else the next.
    void wake() noexcept;

    void start_recording();
    /// Stops the writers, even those that do not hear the doorbell, and collects what they wrote.
    void stop_recording();
    /// Only keeps writers from waiting for us.
    void give_up() noexcept { role_.status().recording.store(0); }
    void ask_for_state_dump() noexcept;
    bool is_recording() const noexcept;
    bool has_started() const noexcept { return role_.status().dump_serial.load() != 0; }

    /// Completes the current chunk, and returns where its archive is.
    std::filesystem::path rotate();
    uint64_t chunk_bytes() const { return sets_.bytes_written() - chunks_.ledger().bytes_before; }
    /// Deletes the current chunk and what the buffers hold.
    void clear();
    /// Takes a new reading of the wall clock into the metadata.
    void regenerate_metadata();
    /// Stops for good. Returns the last chunk's archive, if there have been rotations and it holds anything.
    std::optional<std::filesystem::path> finish();

    /// Counts up from 0 over the session's life.
    uint64_t take_snapshot_number();

    void note_failure(const std::string& failure) { sets_.note_failure(failure); }
    bool has_programs() const noexcept { return sets_.has_programs(); }
    Report report() const { return sets_.report(); }
    const os::Directory& folder() const noexcept { return folder_; }
    const ConfigFile& config() const noexcept { return config_; }
    const TraceSettings& settings() const noexcept { return settings_; }
    const Ledger& ledger() const noexcept { return chunks_.ledger(); }

private:
    void replace_deleted_traces();
    void plan_next_round(const std::vector<Job>& jobs);
    void remove_oldest(const std::vector<std::string>& abandoned, size_t kept);

    os::Directory folder_;
    CollectorRole role_;
    os::Directory buffers_;
    os::Directory progress_;
    TraceSettings settings_;
    ConfigFile config_;
    Chunks chunks_;
    TimeMap times_;
    BufferSets sets_;
    Workers workers_;

    bool holds_;
    uint64_t searched_at_ = 0;
    uint64_t observed_at_ = 0;
    uint64_t due_at_ = UINT64_MAX;
    std::atomic<bool> woken_{false};
};

}  // namespace furrow::collector
