#pragma once

#include <map>

#include "collector/drain/catalog.hpp"
#include "collector/drain/lane_drain.hpp"
#include "collector/drain/retained_records.hpp"
#include "collector/drain/rings_file.hpp"
#include "ctf/metadata_writer.hpp"
#include "session/files/shared_files.hpp"

namespace furrow::collector {

/// A lane that has work, with the means to do it.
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
    /// Does nothing while the file is still being made.
    void open_rings(os::File file);

    bool are_its_rings(const struct stat& file) const noexcept { return file.st_ino == rings_->inode(); }
    bool need_reopening(const struct stat& file) const noexcept;
    /// Gives the file its size again, and returns whether it had lost that or a lane.
    bool reopen_rings();

    /// Looks at the writers' heads and counts, and adds the lanes that have work.
    void observe(const TimeMap& times, std::vector<Job>& jobs);
    /// Writes down the events that writers gave up on for reasons that no lane has.
    void report_refusals(uint64_t time);

    bool is_pressing() const noexcept;
    void stop_writers() const noexcept;
    /// Once writers have stopped for good: frees the lanes' memory, which programs may keep mapped.
    void free_memory() const noexcept;

    /// After a sample has shown that the counter has started again.
    void mark_restart(const TimeMap& times) const noexcept;

    /// Writes again those from before the time `until`, with no earlier time than `earliest`.
    void repeat(const RetainedRecords& kept, const TimeMap& times, uint64_t earliest,
                uint64_t until = UINT64_MAX);
    /// The same for those that the lanes may no longer have held when they were first drained.
    void repeat_overwritten(const RetainedRecords& kept, const TimeMap& times);

    template <typename Action>
    void for_each_stream(Action action) {
        if (!rings_) return;
        action(*refusals_);
        action(*repeats_);
        for (auto& [index, lane] : lanes_) action(lane.stream());
    }

    /// Those that are in the lanes as last observed, or on their way to a relay.
    uint64_t undelivered_events() const noexcept;
    /// Counts those as lost.
    void give_up();
    bool has_waiting_events(const StreamWriter& stream) const noexcept;

    void clear();

    uint32_t number() const noexcept { return output_.number; }

    Tally tally() const;
    uint64_t largest_refused() const noexcept;
    void free_abandoned_lanes(const os::File& registry);

private:
    shm::RingsHeader& header() const noexcept { return rings_->header(); }
    /// As far as this process's own RLIMIT_FSIZE allows.
    uint64_t whole_size() const noexcept;
    shm::ChannelConfig settings() const noexcept { return config_.channels()[output_.number]; }
    void count_refusals() noexcept;

    const session::ConfigFile& config_;
    ChannelOutput output_;
    shm::Geometry geometry_;

    EventTable events_;
    std::vector<bool> declared_;
    size_t aliases_seen_ = 0;
    uint64_t revision_seen_ = 0;

    std::optional<RingsFile> rings_;
    uint64_t missing_pages_seen_ = 0;
    std::map<uint32_t, LaneDrain> lanes_;
    /// A stream of empty packets, numbered after the lanes.
    std::optional<StreamWriter> refusals_;
    /// The stream after that.
    std::optional<StreamWriter> repeats_;
};

}  // namespace furrow::collector
