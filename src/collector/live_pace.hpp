#pragma once

#include "collector/buffer_sets.hpp"
#include "os/clock.hpp"

namespace furrow::collector {

/// What a relay's live viewers need. They merge the streams as those arrive, so they wait for each stream
/// that they know, and fail if one brings an event from before what they have shown.
class LivePace {
public:
    /// `live_timer` is in microseconds. With 0 there are no viewers, and the methods do nothing.
    LivePace(Link& link, const BufferSets& sets, uint32_t live_timer)
        : link_(link), sets_(sets), beacon_interval_(live_timer * os::microsecond / 2) {}

    bool is_live() const noexcept { return beacon_interval_ != 0; }

    /// Before a round's packets: begins the streams that are new, at a time that no viewer has passed.
    void announce_streams() const;

    /// Tells viewers that the streams with no waiting events have nothing before `time`. Does so at most once
    /// per beacon interval, unless `at_once` is set.
    void tell_quiet_streams(uint64_t time, bool at_once);

private:
    Link& link_;
    const BufferSets& sets_;
    uint64_t beacon_interval_;
    uint64_t beacon_at_ = 0;
};

}  // namespace furrow::collector
