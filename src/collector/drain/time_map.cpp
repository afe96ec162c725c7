#include "collector/drain/time_map.hpp"

#include <algorithm>

#include "os/error.hpp"
#include "os/time_namespace.hpp"
#include "shm/blob.hpp"

namespace furrow::collector {
namespace {

constexpr const char* file_name = "clock";
constexpr shm::FileHeader file_header{shm::Magic::clock};
/// How far a CPU's counter may be from the sampling CPU's, in counts, before its reading counts as damage.
constexpr uint64_t largest_skew = uint64_t{1} << 30U;
/// Two pairs that are this far apart give the counter's rate to a thousandth or better.
constexpr uint64_t shortest_baseline = 200 * os::microsecond;
constexpr uint64_t unit_slope = uint64_t{1} << TimeSegment::fraction_bits;
/// Older runs are forgotten, and events that are still in the buffers from then count as damaged.
constexpr size_t max_runs = 1024;

uint64_t slope_between(TimePair from, TimePair to) {
    if (to.counter == from.counter) return 0;
    const __uint128_t rise = __uint128_t{to.nanoseconds - from.nanoseconds} << TimeSegment::fraction_bits;
    return static_cast<uint64_t>(std::min<__uint128_t>(rise / (to.counter - from.counter), UINT64_MAX));
}

TimeSegment segment_between(TimePair from, TimePair to) {
    return {from, to.counter - from.counter, slope_between(from, to)};
}

uint64_t span_of(const std::vector<TimePair>& pairs) {
    return pairs.back().nanoseconds - pairs.front().nanoseconds;
}

uint64_t difference(uint64_t left, uint64_t right) { return std::max(left, right) - std::min(left, right); }

/// Drops the pairs that lie close to the line between their neighbours, other than the last `spared`.
void drop_straight_pairs(std::vector<TimePair>& pairs, uint64_t tolerance, size_t spared) {
    std::vector<TimePair> kept{pairs.front()};
    bool dropped_previous = false;
    for (size_t index = 1; index < pairs.size(); ++index) {
        const TimePair pair = pairs[index];
        dropped_previous = index + spared < pairs.size() && !dropped_previous &&
                           difference(segment_between(kept.back(), pairs[index + 1]).convert(pair.counter),
                                      pair.nanoseconds) <= tolerance;
        if (!dropped_previous) kept.push_back(pair);
    }
    pairs = std::move(kept);
}

}  // namespace

void TimeMap::load(const os::Directory& session) {
    const os::File former = session.open_if_present(file_name, O_RDONLY);
    const std::string bytes = former ? former.read_all() : "";
    if (!bytes.starts_with(os::bytes_of(file_header))) return;
    for (size_t at = sizeof file_header; at + sizeof(TimePair) <= bytes.size(); at += sizeof(TimePair))
        add(shm::load<TimePair>(&bytes[at]));
}

void TimeMap::persist_in(const os::Directory& session) {
    folder_ = &session;
    save(false);
}

uint64_t TimeMap::session_now() const noexcept { return os::host_monotonic_now() + namespace_offset_; }

/// Takes the quickest of several tries, which is the least likely to have been interrupted.
TimePair TimeMap::read_both_clocks() const {
    TimePair best{};
    uint64_t narrowest = UINT64_MAX;
    for (int tries = 0; tries < 4; ++tries) {
        const uint64_t before = os::read_counter_in_order();
        const uint64_t nanoseconds = session_now();
        const uint64_t width = os::read_counter_in_order() - before;
        if (width < narrowest) {
            narrowest = width;
            best = {before + width / 2, nanoseconds};
        }
    }
    return best;
}

void TimeMap::sample() {
    if (clock_ != shm::Clock::counter) {
        const uint64_t now = session_now();
        runs_ = {{{now - namespace_offset_, now}}};
        return;
    }
    add(read_both_clocks());
    // Detecting the next suspend needs the counter's rate, and so a second pair.
    if (runs_.back().size() > 1) return;
    os::sleep_for(shortest_baseline);
    add(read_both_clocks());
}

uint64_t TimeMap::now() const noexcept { return clock_ == shm::Clock::plug_in ? 0 : session_now(); }

uint64_t TimeMap::age() const noexcept {
    return session_now() - (runs_.empty() ? 0 : runs_.back().back().nanoseconds);
}

size_t TimeMap::size() const noexcept {
    size_t count = 0;
    for (const Run& run : runs_) count += run.size();
    return count;
}

void TimeMap::extrapolate() {
    // Years, for a counter of a few gigahertz.
    constexpr uint64_t far = uint64_t{1} << 58U;
    if (clock_ == shm::Clock::monotonic) {
        runs_ = {{{far * 16, far * 16}}};
    } else if (!runs_.empty()) {
        const TimeSegment onward{runs_.back().back(), far, slope_of(runs_.size() - 1)};
        const uint64_t end = onward.start.counter + far;
        runs_.back().push_back({end, onward.convert(end)});
    }
}

/// From the run or the one before it, whichever has the longer baseline.
uint64_t TimeMap::slope_of(size_t run) const noexcept {
    const Run& longer = runs_[run > 0 && span_of(runs_[run - 1]) > span_of(runs_[run]) ? run - 1 : run];
    return slope_between(longer.front(), longer.back());
}

/// adjtimex(2) lets a time daemon change the clock's rate by a tenth at most.
bool TimeMap::continues_last_run(TimePair pair) const noexcept {
    const Run& run = runs_.back();
    const uint64_t elapsed = pair.nanoseconds - run.back().nanoseconds;
    const uint64_t tolerance = std::max(elapsed / 8, os::millisecond);
    if (pair.counter <= run.back().counter)
        return elapsed <= tolerance && run.back().counter - pair.counter < largest_skew;
    if (span_of(run) < shortest_baseline) return true;
    const TimeSegment onward{run.back(), UINT64_MAX, slope_between(run.front(), run.back())};
    return difference(onward.convert(pair.counter), pair.nanoseconds) <= tolerance;
}

void TimeMap::add(TimePair pair) {
    if (!runs_.empty() && pair.nanoseconds <= runs_.back().back().nanoseconds) return;
    if (runs_.empty() || !continues_last_run(pair)) {
        if (!runs_.empty() && pair.counter <= runs_.back().back().counter) ++restarts_;
        runs_.emplace_back();
    } else if (pair.counter <= runs_.back().back().counter) {
        return;
    }
    runs_.back().push_back(pair);
    const bool is_too_large = size() > max_pairs || runs_.size() > max_runs;
    if (is_too_large) thin_out();
    save(!is_too_large);
}

/// Drops a quarter of the pairs, with the smallest tolerance that suffices. Recent pairs stay, so that a
/// reading converts to the same time in every lane.
void TimeMap::thin_out() {
    constexpr size_t recent = max_pairs / 4;
    if (runs_.size() > max_runs) runs_.erase(runs_.begin());
    for (uint64_t tolerance = 32; size() > max_pairs - recent; tolerance *= 2) {
        for (Run& run : runs_) drop_straight_pairs(run, tolerance, &run == &runs_.back() ? recent : 1);
    }
}

/// The file has only the pairs. Its reader tells the runs apart as add() did.
void TimeMap::save(bool is_only_last_new) {
    if (folder_ == nullptr) return;
    try {
        if (is_only_last_new && file_) return file_.write(os::bytes_of(runs_.back().back()));
        std::string bytes(os::bytes_of(file_header));
        for (const Run& run : runs_) {
            for (const TimePair& pair : run) bytes += os::bytes_of(pair);
        }
        file_ = folder_->replace(file_name, bytes, 0600);
    } catch (const SystemError&) {
        // Only a successor needs the file. The next pair writes all of it again.
        file_ = {};
    }
}

/// How many counts past the end of the run before it, or before the start of `later_run`, a reading can be.
/// The suspend may have come at any time between the two. Where both reach a reading, the nearer one has it.
uint64_t TimeMap::reach_into_gap(size_t later_run) const noexcept {
    const TimePair before = runs_[later_run - 1].back();
    const TimePair after = runs_[later_run].front();
    const uint64_t awake = after.nanoseconds - before.nanoseconds;
    const __uint128_t counts = (__uint128_t{awake + awake / 8} << TimeSegment::fraction_bits) /
                               std::max<uint64_t>(slope_of(later_run), 1);
    const uint64_t limit =
        after.counter > before.counter ? (after.counter - before.counter) / 2 + 1 : UINT64_MAX / 4;
    return static_cast<uint64_t>(std::min<__uint128_t>(counts, limit));
}

TimeSegment TimeMap::segment_in(size_t run, uint64_t reading) const noexcept {
    const Run& pairs = runs_[run];
    const TimePair first = pairs.front();
    if (reading >= pairs.back().counter)
        return {pairs.back(), run + 1 < runs_.size() ? reach_into_gap(run + 1) : largest_skew, slope_of(run)};
    if (reading < first.counter) {
        const uint64_t reach = std::min(first.counter, run > 0 ? reach_into_gap(run) : largest_skew);
        const uint64_t slope = run > 0 ? slope_of(run) : 0;
        const uint64_t lead = TimeSegment{{}, reach, slope}.convert(reach);
        return {{first.counter - reach, first.nanoseconds - std::min(lead, first.nanoseconds)}, reach, slope};
    }
    const auto after = std::ranges::upper_bound(pairs, reading, {}, &TimePair::counter);
    return segment_between(after[-1], *after);
}

TimeSegment TimeMap::segment_for(uint64_t reading, uint64_t latest_time) const noexcept {
    if (clock_ == shm::Clock::plug_in) return {{0, 0}, UINT64_MAX, unit_slope};
    if (runs_.empty()) return {};
    if (clock_ == shm::Clock::monotonic)
        return {{0, namespace_offset_}, runs_.back().back().counter + largest_skew, unit_slope};
    TimeSegment too_late;
    for (size_t run = runs_.size(); run-- > 0;) {
        const TimeSegment segment = segment_in(run, reading);
        if (!segment.covers(reading)) continue;
        if (segment.convert(reading) <= latest_time) return segment;
        too_late = segment;
    }
    return too_late;
}

}  // namespace furrow::collector
