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

/// Converts the writers' readings to CLOCK_MONOTONIC, along straight lines between sampled pairs. All lanes
/// share it, so it keeps their events in order. A plug-in's readings stay as they are. Const methods may run
/// on several threads.
class TimeMap {
public:
    /// Past this many pairs, those that add the least are dropped.
    static constexpr size_t most_pairs = 8192;

    explicit TimeMap(shm::Clock clock) : clock_(clock) {}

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
    /// CLOCK_MONOTONIC at the latest sample.
    uint64_t latest() const noexcept { return pairs_.empty() ? 0 : pairs_.back().nanoseconds; }
    size_t size() const noexcept { return pairs_.size(); }

    /// One that covers `reading`; none, if no writer can have taken that reading.
    TimeSegment segment_for(uint64_t reading) const noexcept;

private:
    void thin_out();
    void save(size_t first);

    shm::Clock clock_;
    std::vector<TimePair> pairs_;
    const os::Directory* folder_ = nullptr;
    os::File file_;
};

}  // namespace furrow::collector
