#include "collector/time_map.hpp"

#include <algorithm>

#include "os/clock.hpp"
#include "os/error.hpp"
#include "shm/blob.hpp"

namespace furrow::collector {
namespace {

constexpr const char* file_name = "clock";
constexpr shm::FileHeader file_header{shm::Magic::clock};
/// How far a CPU's counter may be from the sampling CPU's, in counts, before its reading counts as damage.
constexpr uint64_t largest_skew = uint64_t{1} << 30U;

uint64_t slope_between(TimePair from, TimePair to) {
    if (to.counter == from.counter) return 0;
    const __uint128_t rise = __uint128_t{to.nanoseconds - from.nanoseconds} << TimeSegment::fraction_bits;
    return static_cast<uint64_t>(std::min<__uint128_t>(rise / (to.counter - from.counter), UINT64_MAX));
}

TimeSegment segment_between(TimePair from, TimePair to) {
    return {from, to.counter - from.counter, slope_between(from, to)};
}

/// The narrowest of several tries is the one that nothing interrupted.
TimePair read_both_clocks() {
    TimePair best{};
    uint64_t narrowest = UINT64_MAX;
    for (int tries = 0; tries < 4; ++tries) {
        const uint64_t before = os::read_counter_in_order();
        const uint64_t nanoseconds = os::monotonic_now();
        const uint64_t width = os::read_counter_in_order() - before;
        if (width < narrowest) {
            narrowest = width;
            best = {before + width / 2, nanoseconds};
        }
    }
    return best;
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
    save(0);
}

void TimeMap::sample() {
    if (clock_ == shm::Clock::counter) return add(read_both_clocks());
    const uint64_t now = os::monotonic_now();
    pairs_ = {{now, now}};
}

uint64_t TimeMap::now() const noexcept { return clock_ == shm::Clock::plug_in ? 0 : os::monotonic_now(); }

void TimeMap::extrapolate() {
    // Years, for a counter of a few gigahertz.
    constexpr uint64_t far = uint64_t{1} << 58U;
    if (clock_ == shm::Clock::monotonic) {
        pairs_ = {{far * 16, far * 16}};
    } else if (!pairs_.empty()) {
        const TimeSegment onward{pairs_.back(), far, slope_between(pairs_.front(), pairs_.back())};
        const uint64_t end = onward.start.counter + far;
        pairs_.push_back({end, onward.convert(end)});
    }
}

void TimeMap::add(TimePair pair) {
    if (!pairs_.empty() && pair.counter + largest_skew < pairs_.back().counter) {
        // The counter has started again, as some do after a suspend.
        pairs_.clear();
    } else if (!pairs_.empty() &&
               (pair.counter <= pairs_.back().counter || pair.nanoseconds <= pairs_.back().nanoseconds)) {
        return;
    }
    pairs_.push_back(pair);
    const bool thinned = pairs_.size() > most_pairs;
    if (thinned) thin_out();
    save(thinned ? 0 : pairs_.size() - 1);
}

/// Drops old pairs that lie close to the line between their neighbours, with as small a tolerance as frees a
/// quarter of the room. Recent ones stay, so that a reading that lanes share converts the same for each.
void TimeMap::thin_out() {
    constexpr size_t recent = most_pairs / 4;
    for (uint64_t tolerance = 32; pairs_.size() > most_pairs - recent; tolerance *= 2) {
        std::vector<TimePair> kept{pairs_.front()};
        bool dropped_previous = false;
        for (size_t index = 1; index < pairs_.size(); ++index) {
            const TimePair pair = pairs_[index];
            bool drop = index + recent < pairs_.size() && !dropped_previous;
            if (drop) {
                const uint64_t line = segment_between(kept.back(), pairs_[index + 1]).convert(pair.counter);
                drop = std::max(line, pair.nanoseconds) - std::min(line, pair.nanoseconds) <= tolerance;
            }
            if (!drop) kept.push_back(pair);
            dropped_previous = drop;
        }
        pairs_ = std::move(kept);
    }
}

void TimeMap::save(size_t first) {
    if (folder_ == nullptr) return;
    const auto bytes_from = [this](size_t index) {
        return std::string_view(reinterpret_cast<const char*>(pairs_.data() + index),
                                (pairs_.size() - index) * sizeof(TimePair));
    };
    try {
        if (first == 0 || !file_) {
            file_ = folder_->replace(file_name, std::string(os::bytes_of(file_header)).append(bytes_from(0)),
                                     0600);
        } else {
            file_.write(bytes_from(first));
        }
    } catch (const SystemError&) {
        // Only a successor needs the file. The next pair writes all of it again.
        file_ = {};
    }
}

TimeSegment TimeMap::segment_for(uint64_t reading) const noexcept {
    if (clock_ == shm::Clock::plug_in) return {{0, 0}, UINT64_MAX, uint64_t{1} << TimeSegment::fraction_bits};
    if (pairs_.empty()) return {};
    const TimePair first = pairs_.front();
    const TimePair last = pairs_.back();
    if (clock_ == shm::Clock::monotonic)
        return {{0, 0}, last.counter + largest_skew, uint64_t{1} << TimeSegment::fraction_bits};
    if (reading >= last.counter) return {last, largest_skew, slope_between(first, last)};
    if (reading < first.counter) {
        const uint64_t earliest = first.counter - std::min(first.counter, largest_skew);
        return {{earliest, first.nanoseconds}, first.counter - earliest, 0};
    }
    const auto after = std::upper_bound(pairs_.begin(), pairs_.end(), reading,
                                        [](uint64_t value, TimePair pair) { return value < pair.counter; });
    return segment_between(after[-1], *after);
}

}  // namespace furrow::collector
