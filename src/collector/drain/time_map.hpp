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
    /// How many readings it covers.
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

    /// Call after looking at the heads: every record before them is then older than the latest pair.
    void sample();
    void add(TimePair pair);
    /// In place of a sample, where the clocks have since started again: carries on at the rate that they had.
    void extrapolate();

    /// On the trace's clock; 0 if only programs can read that.
    uint64_t now() const noexcept;
    /// Nanoseconds since the latest sample.
    uint64_t age() const noexcept;
    size_t size() const noexcept;
    /// How often the counter has been seen to start again, after which it repeats earlier readings.
    uint64_t restarts() const noexcept { return restarts_; }

    /// One that covers `reading`; none, if no writer can have taken that reading. Of several, the latest that
    /// does not put it after `latest_time`.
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
