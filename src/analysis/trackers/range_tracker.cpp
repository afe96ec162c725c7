#include "analysis/trackers/range_tracker.hpp"

#include <algorithm>

namespace furrow::analysis {
namespace {

/// The limit for one name and thread, or for one key. Past it the oldest range counts as unfinished, so that
/// memory stays bounded if ends are not recorded.
constexpr size_t max_open = 1 << 16;
constexpr uint64_t no_level = UINT64_MAX;

[[gnu::always_inline]] inline bool is_keyed(const Binding& binding) {
    return binding.role <= Role::pair_end ? binding.key != nullptr : binding.role >= Role::range_start;
}

/// ROCTx's two kinds come before the pairs.
[[gnu::always_inline]] inline WordPair key_in_thread(uint32_t pair, const Thread& thread) {
    return {uint64_t{pair + 2} << 32U | thread.number, 0};
}

WordPair key_of_scope(const Thread& thread, uint32_t tid, uint32_t number) {
    return {uint64_t{thread.process->number} << 32U | tid, number};
}

}  // namespace

RangeTracker::RangeTracker(Observers observers, const std::vector<EventPair>& pairs, const Coverage* coverage,
                           bool limits_names)
    : observers_(std::move(observers)), coverage_(coverage), limits_names_(limits_names) {
    for (const EventPair& pair : pairs) pair_names_.push_back(intern(pair.name));
}

uint32_t RangeTracker::intern(std::string_view name) {
    if (const auto found = numbers_.find(name); found != numbers_.end()) return found->second;
    const auto number = static_cast<uint32_t>(names_.size());
    if (limits_names_ && number >= max_names) return max_names;
    return numbers_[names_.emplace_back(name)] = number;
}

[[gnu::always_inline]] inline WordPair RangeTracker::key_of(const Thread& thread, const ctf::Event& event,
                                                            const Binding& binding) {
    const uint64_t kind = binding.role <= Role::pair_end ? binding.pair + 2 : is_keyed(binding) ? 1 : 0;
    if (!is_keyed(binding)) return {kind << 32U | thread.number, 0};
    const ctf::Field key = event.field(*binding.key);
    const uint32_t process = binding.role <= Role::pair_end ? 0 : thread.process->number;
    return {kind << 32U | process, key.kind() == ctf::Kind::string
                                       ? std::hash<std::string_view>()(key.text(scratch_))
                                       : key.integer()};
}

[[gnu::always_inline]] inline void RangeTracker::close(const Range& range, int64_t time,
                                                       const ctf::Event* event) {
    for (Observer* observer : observers_) observer->range_ended(range, std::max(time, range.begin), event);
    free_slots_.push_back(range.slot);
}

void RangeTracker::drop_oldest(Queue& queue) {
    if (2 * ++queue.first >= queue.ranges.size())
        queue.ranges.erase(queue.ranges.begin(),
                           queue.ranges.begin() + static_cast<ptrdiff_t>(std::exchange(queue.first, 0)));
}

[[gnu::always_inline]] inline RangeTracker::Queue& RangeTracker::queue_of(const WordPair& key) {
    Shortcut& shortcut = shortcut_for(key.first);
    if (shortcut.version != version_ || shortcut.key.first != key.first || shortcut.key.second != key.second)
        [[unlikely]] {
        auto [entry, is_new] = open_.try_emplace(key);
        version_ += is_new ? 1 : 0;
        shortcut = {key, version_, &entry.value()};
    }
    return *shortcut.queue;
}

[[gnu::noinline]] void RangeTracker::begin_any(const Thread& thread, const ctf::Event& event,
                                               const Binding& binding, int64_t time) {
    Queue& queue = queue_of(key_of(thread, event, binding));
    if (queue.ranges.capacity() == 0) queue.ranges.swap(spare_);
    const uint64_t level = binding.role == Role::range_push ? binding.level.read(event, no_level) : no_level;
    // Open ranges at this level or deeper have lost their pops.
    for (; level != no_level && queue.ranges.size() > queue.first && queue.ranges.back().level >= level;
         queue.ranges.pop_back())
        close(queue.ranges.back().range, time, nullptr);
    if (queue.ranges.size() - queue.first == max_open) {
        close(queue.ranges[queue.first].range, time, nullptr);
        drop_oldest(queue);
    }
    const uint32_t name = binding.role == Role::pair_begin
                              ? pair_names_[binding.pair]
                              : intern(event.field(*binding.name).text(scratch_));
    if (free_slots_.empty()) free_slots_.push_back(slot_count_++);
    const Open& open = queue.ranges.emplace_back(name, ++last_id_, thread, time, is_keyed(binding),
                                                 free_slots_.back(), level, event);
    free_slots_.pop_back();
    for (Observer* observer : observers_) observer->range_began(open.range, event);
}

void RangeTracker::note_collector_wait(const Thread& thread, uint64_t nanoseconds, int64_t time) {
    auto& waits = element(waits_, thread.number);
    waits.emplace_back(time, (waits.empty() ? 0 : waits.back().second) + nanoseconds);
    latest_wait_ = std::max(latest_wait_, time);
}

void RangeTracker::close_completed(Range range, const Ending& ending) {
    if (range.thread == &ending.thread && ending.thread.number < waits_.size()) {
        const auto& waits = waits_[ending.thread.number];
        if (!waits.empty() && waits.back().first > range.begin) {
            const auto first = std::ranges::upper_bound(waits, std::pair(range.begin, UINT64_MAX));
            const uint64_t before = first == waits.begin() ? 0 : first[-1].second;
            range.left_out = std::min(waits.back().second - before, elapsed(range.begin, ending.time));
        }
    }
    close(range, ending.time, &ending.event);
}

/// Across a gap, the range's own end and the begin of a later one may both be missing. False in that case,
/// unless the end tells of a duration that fits.
bool RangeTracker::complete(const Open& open, const Ending& ending) {
    Range range = open.range;
    const ctf::TimeRange span{range.begin, ending.time};
    const auto fits_duration = [&] {
        constexpr uint64_t leeway = 20'000;  // nanoseconds between the events and the readings of the clock
        const uint64_t told = ending.binding.duration.read(ending.event);
        return told != 0 && elapsed(span.begin, span.end) <= told + told / 16 + leeway;
    };
    std::optional<int64_t> gap;
    // ROCTx never uses an id twice.
    if (coverage_ != nullptr && ending.binding.role != Role::range_stop &&
        coverage_->has_gap_anywhere(open.stream, span) && !fits_duration()) {
        gap = coverage_->first_gap(open.stream, span);
        if (!gap) gap = coverage_->first_gap(ending.event.stream->number, span);
        // An end that tells of another duration leaves no doubt.
        if (!gap && ending.binding.duration.read(ending.event) != 0) gap = span.begin;
        range.is_doubtful = !gap;
    }
    if (const uint32_t process = range.thread->process->number;
        process < resumptions_.size() && resumptions_[process] > span.begin && !fits_duration())
        gap = span.begin;
    gap ? close(range, *gap, nullptr) : close_completed(range, ending);
    interrupted_ += gap && counts_faults_ ? 1 : 0;
    return !gap;
}

/// Each process may count from the same number, so one of the end's own comes before an older one.
bool RangeTracker::end_keyed(const WordPair& key, const Ending& ending) {
    constexpr size_t longest_search = 1024;
    auto found = open_.find(key);
    if (found == open_.end()) return false;
    Queue& queue = found.value();
    const auto oldest = queue.ranges.begin() + static_cast<ptrdiff_t>(queue.first);
    const auto last =
        oldest + static_cast<ptrdiff_t>(std::min(queue.ranges.size() - queue.first, longest_search));
    const auto own = std::find_if(
        oldest, last, [&](const Open& open) { return open.range.thread->process == ending.thread.process; });
    if (own != last) std::rotate(oldest, own, own + 1);
    const bool is_complete = complete(*oldest, ending);
    drop_oldest(queue);
    if (!queue.ranges.empty()) return is_complete;
    spare_.swap(queue.ranges);
    open_.erase(found);
    ++version_;
    return is_complete;
}

/// Ranges above `level` have lost their pops.
[[gnu::always_inline]] inline bool RangeTracker::end_latest(Queue& queue, uint64_t level,
                                                            const Ending& ending) {
    for (; queue.ranges.size() > queue.first; queue.ranges.pop_back()) {
        const Open& top = queue.ranges.back();
        if (level != no_level && top.level < level) break;
        if (level == no_level || top.level == no_level || top.level == level) {
            const bool is_complete = complete(top, ending);
            queue.ranges.pop_back();
            return is_complete;
        }
        close(top.range, ending.time, nullptr);
    }
    return false;
}

void RangeTracker::number_begin(const Thread& thread, uint32_t tid, uint32_t number) {
    if (thread.number >= latest_pairs_.size()) return;
    Queue& queue = queue_of(key_in_thread(latest_pairs_[thread.number], thread));
    if (queue.ranges.size() == queue.first || queue.ranges.back().range.begin != thread.previous) return;
    if (numbered_.emplace(key_of_scope(thread, tid, number), queue.ranges.back()).second)
        queue.ranges.pop_back();
}

void RangeTracker::identify_end(const Thread& thread, const Thread* owner, uint32_t tid, uint32_t number,
                                uint64_t abandoned) {
    identities_[thread.number] = {thread.end, owner, key_of_scope(thread, tid, number), abandoned};
}

/// A scope without a number is the latest such one of the thread that began it.
bool RangeTracker::end_identified(const Identity& identity, const Ending& ending) {
    if (identity.key.second == 0) {
        if (identity.owner == nullptr) return false;
        Queue& queue = queue_of(key_in_thread(ending.binding.pair, *identity.owner));
        for (uint64_t left = identity.abandoned; left > 0 && queue.ranges.size() > queue.first; --left) {
            close(queue.ranges.back().range, ending.time, nullptr);
            queue.ranges.pop_back();
        }
        return end_latest(queue, no_level, ending);
    }
    const auto entry = numbered_.extract(identity.key);
    if (entry) close_completed(entry.mapped().range, ending);
    return !entry.empty();
}

void RangeTracker::take_stray_end(const Ending& ending) {
    const uint32_t name = pair_names_[ending.binding.pair];
    const uint64_t duration = ending.binding.duration.read(ending.event);
    if (duration == 0 || duration > INT64_MAX / 2) {
        if (counts_faults_) ++element(stray_ends_, name);
        return;
    }
    const auto begin = static_cast<int64_t>(static_cast<uint64_t>(ending.time) - duration);
    const Range range{name, ++last_id_, &ending.thread, begin};
    for (Observer* observer : observers_) observer->range_was_open(range, ending.time, ending.event);
}

[[gnu::noinline]] bool RangeTracker::end_any(const Thread& thread, const ctf::Event& event,
                                             const Binding& binding, int64_t time) {
    const Ending ending{thread, event, binding, time};
    std::optional<Identity> identity;
    if (const auto marked = identities_.find(thread.number); marked != identities_.end()) {
        if (marked->second.marked_at == thread.previous && binding.role == Role::pair_end)
            identity = marked->second;
        identities_.erase(marked);
    }
    const WordPair key = key_of(thread, event, binding);
    const uint64_t level = binding.role == Role::range_pop ? binding.level.read(event, no_level) : no_level;
    if (is_keyed(binding) ? end_keyed(key, ending)
        : identity        ? end_identified(*identity, ending)
                          : end_latest(queue_of(key), level, ending))
        return true;
    if (binding.role == Role::pair_end) take_stray_end(ending);
    return false;
}

// The usual range is a pair without a key, whose queue has been used before.

[[gnu::always_inline]] inline RangeTracker::Queue* RangeTracker::usual_queue(const Thread& thread,
                                                                             const Binding& binding) {
    if (binding.role > Role::pair_end || binding.key != nullptr) return nullptr;
    const uint64_t key = key_in_thread(binding.pair, thread).first;
    const Shortcut& shortcut = shortcut_for(key);
    return shortcut.version == version_ && shortcut.key.first == key ? shortcut.queue : nullptr;
}

void RangeTracker::begin(const Thread& thread, const ctf::Event& event, const Binding& binding,
                         int64_t time) {
    element(latest_pairs_, thread.number) = binding.pair;
    Queue* const queue = usual_queue(thread, binding);
    if (queue == nullptr || queue->ranges.size() >= max_open || free_slots_.empty()) [[unlikely]]
        return begin_any(thread, event, binding, time);
    const Open& open = queue->ranges.emplace_back(pair_names_[binding.pair], ++last_id_, thread, time, false,
                                                  free_slots_.back(), no_level, event);
    free_slots_.pop_back();
    for (Observer* observer : observers_) observer->range_began(open.range, event);
}

bool RangeTracker::end(const Thread& thread, const ctf::Event& event, const Binding& binding, int64_t time) {
    Queue* const queue = usual_queue(thread, binding);
    if (queue == nullptr || queue->ranges.size() == queue->first || is_irregular_ || !identities_.empty() ||
        queue->ranges.back().range.begin < latest_wait_) [[unlikely]]
        return end_any(thread, event, binding, time);
    close(queue->ranges.back().range, time, &event);
    queue->ranges.pop_back();
    return true;
}

void RangeTracker::finish() {
    std::vector<Range> ranges;
    for (const auto& [key, queue] : open_) {
        for (size_t index = queue.first; index < queue.ranges.size(); ++index)
            ranges.push_back(queue.ranges[index].range);
    }
    for (const auto& [key, open] : numbered_) ranges.push_back(open.range);
    open_.clear();
    numbered_.clear();
    std::ranges::sort(ranges, std::greater(), &Range::id);
    for (const Range& range : ranges) close(range, range.thread->process->end, nullptr);
}

}  // namespace furrow::analysis
