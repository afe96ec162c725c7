#pragma once

#include <map>

#include "collector/drain/catalog.hpp"
#include "collector/drain/lane_drain.hpp"
#include "collector/drain/retained_records.hpp"
#include "collector/drain/rings_file.hpp"
#include "collector/drain/signs.hpp"
#include "ctf/metadata_writer.hpp"
#include "session/files/shared_files.hpp"

namespace furrow::collector {

/// A lane that needs draining, and the transcoder for its records.
struct Job {
    LaneDrain* lane;
    Transcoder transcoder;
};

/// One channel of one set of buffers: its events' classes, its rings and its streams.
class ChannelCollector {
public:
    ChannelCollector(const session::ConfigFile& config, ChannelOutput output);

    /// The metadata of the channel itself.
    std::string declaration(const session::TraceSettings& trace, const ctf::MetadataWriter& writer) const;
    /// The metadata of the events that its rules have come to select since the last call.
    std::string declare_events(const Catalog& catalog, const ctf::MetadataWriter& writer);

    bool has_rings() const noexcept { return rings_.has_value(); }
    /// Does nothing while a program is still creating the file.
    void open_rings(os::File file);

    bool are_its_rings(const struct stat& file) const noexcept { return file.st_ino == rings_->inode(); }
    bool need_reopening(const struct stat& file) const noexcept;
    /// Restores the file's size and mappings. Returns whether it had been truncated or a lane wiped.
    bool reopen_rings();

    /// Looks at the writers' heads and counts, and adds the lanes that have work.
    void observe(const TimeMap& times, std::vector<Job>& jobs);
    /// Reports, at `time`, the losses that belong to no lane, such as events that were too large.
    void report_refusals(uint64_t time);

    void add_signs(Signs& signs) const;
    bool is_pressing() const noexcept;
    void stop_writers() const noexcept;
    /// Once writers have stopped for good: frees the lanes' memory, which programs may keep mapped.
    void free_memory() const noexcept;
    /// As LaneDrain::reclaim(), for all lanes. Returns the bytes that it has freed.
    uint64_t reclaim(Reclamation wanted, bool is_held);
    /// Commits the memory of the lanes that events usually take, once.
    void preallocate();

    /// Marks in each lane that the cycle counter has restarted. Call it after the sample that showed this.
    void mark_restart(const TimeMap& times) const noexcept;

    /// Writes the retained records older than `until` again, with timestamps of at least `earliest`.
    void repeat(const RetainedRecords& kept, const TimeMap& times, uint64_t earliest,
                uint64_t until = UINT64_MAX);
    /// Writes again the retained records that may have been overwritten before the lanes were drained.
    void repeat_overwritten(const RetainedRecords& kept, const TimeMap& times);

    template <typename Action>
    void for_each_stream(Action action) {
        if (!rings_) return;
        action(*refusals_);
        action(*repeats_);
        for (auto& [index, lane] : lanes_) action(lane.stream());
    }

    /// Counts the events that were in the lanes at the last observe(), or that a relay has not acknowledged.
    uint64_t undelivered_events() const noexcept;
    /// Counts the undelivered events as lost.
    void give_up();
    bool has_waiting_events(const StreamWriter& stream) const noexcept;

    void clear();

    uint32_t number() const noexcept { return output_.number; }

    Tally tally() const;
    uint64_t largest_refused() const noexcept;
    void free_abandoned_lanes(const os::File& registry);

private:
    /// `is_wanted` gets a record, and its time on the trace's clock.
    void repeat_if(const RetainedRecords& kept, const TimeMap& times, uint64_t earliest,
                   const std::function<bool(std::string_view, uint64_t)>& is_wanted);
    shm::RingsHeader& header() const noexcept { return rings_->header(); }
    /// The full size of the rings file, capped by this process's RLIMIT_FSIZE.
    uint64_t whole_size() const noexcept;
    shm::ChannelConfig settings() const noexcept { return config_.channels()[output_.number]; }
    void count_refusals() noexcept;

    const session::ConfigFile& config_;
    ChannelOutput output_;
    shm::Geometry geometry_;

    EventTable events_;
    std::vector<bool> declared_;
    std::vector<bool> describes_process_;
    size_t aliases_seen_ = 0;
    uint64_t revision_seen_ = 0;

    std::optional<RingsFile> rings_;
    uint64_t missing_pages_seen_ = 0;
    bool is_preallocated_ = false;
    std::map<uint32_t, LaneDrain> lanes_;
    /// A stream of empty packets that carries the losses of no lane. It is numbered after the lanes.
    std::optional<StreamWriter> refusals_;
    /// The stream of repeated retained records, numbered after `refusals_`.
    std::optional<StreamWriter> repeats_;
};

}  // namespace furrow::collector
