#pragma once

#include <vector>

#include "os/directory.hpp"
#include "shm/layout.hpp"

namespace furrow::collector {

/// One moment on both clocks.
struct TimePair {
    uint64_t counter;
    uint64_t nanoseconds;
};

/// A straight piece of the map from the writers' clock to CLOCK_MONOTONIC.
struct TimeSegment {
    static constexpr unsigned fraction_bits = 48;

    TimePair start{};
    /// How many counter ticks the segment covers.
    uint64_t length = 0;
    /// Nanoseconds per count, rounded down so that time does not step back where two pieces meet.
    uint64_t slope = 0;

    bool covers(uint64_t reading) const noexcept { return reading - start.counter < length; }
    uint64_t convert(uint64_t reading) const noexcept {
        return start.nanoseconds +
               static_cast<uint64_t>(__uint128_t{reading - start.counter} * slope >> fraction_bits);
    }
};

/// Converts the writers' readings to the session's CLOCK_MONOTONIC, along straight lines between sampled
/// pairs. All lanes share it, so it keeps their events in order. A plug-in's readings stay as they are. Const
/// methods may run on several threads.
///
/// A suspend stops that clock, while the counter goes on or starts again. No line leads from the pair before
/// it to the one after, so each is carried on into the gap, at the counter's usual rate.
class TimeMap {
public:
    /// Past this many pairs, those that add the least are dropped.
    static constexpr size_t max_pairs = 8192;

    /// `namespace_offset` is how far the session's clock is ahead of the host's.
    explicit TimeMap(shm::Clock clock, int64_t namespace_offset = 0)
        : clock_(clock), namespace_offset_(static_cast<uint64_t>(namespace_offset)) {}

    /// Takes over the pairs in a session's `clock` file.
    void load(const os::Directory& session);
    /// Keeps that file up to date from now on.
    void persist_in(const os::Directory& session);

    /// Call after loading the lanes' heads, so that every record before them is older than the latest pair.
    void sample();
    void add(TimePair pair);
    /// Replaces sample() for buffers from another boot: extends the map at its last known rate.
    void extrapolate();

    /// The time on the trace's clock; 0 with a clock plug-in, which only programs can read.
    uint64_t now() const noexcept;
    /// Nanoseconds since the latest sample.
    uint64_t age() const noexcept;
    size_t size() const noexcept;
    /// How often the counter has been seen to start again, after which it repeats earlier readings.
    uint64_t restarts() const noexcept { return restarts_; }

    /// Returns a segment that covers `reading`, or an empty one if no writer can have taken that reading. If
    /// several do, prefers the latest that does not map it after `latest_time`.
    TimeSegment segment_for(uint64_t reading, uint64_t latest_time = UINT64_MAX) const noexcept;

private:
    /// Pairs with no suspend between them. Never empty.
    using Run = std::vector<TimePair>;

    uint64_t session_now() const noexcept;
    TimePair read_both_clocks() const;
    bool continues_last_run(TimePair pair) const noexcept;
    uint64_t slope_of(size_t run) const noexcept;
    uint64_t reach_into_gap(size_t later_run) const noexcept;
    TimeSegment segment_in(size_t run, uint64_t reading) const noexcept;
    void thin_out();
    void save(bool is_only_last_new);

    shm::Clock clock_;
    uint64_t namespace_offset_;
    std::vector<Run> runs_;
    uint64_t restarts_ = 0;
    const os::Directory* folder_ = nullptr;
    os::File file_;
};

}  // namespace furrow::collector
