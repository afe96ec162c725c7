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

}  // namespace

RangeTracker::RangeTracker(Observers observers, const std::vector<EventPair>& pairs)
    : observers_(std::move(observers)) {
    for (const EventPair& pair : pairs) pair_names_.push_back(intern(pair.name));
}

uint32_t RangeTracker::intern(std::string_view name) {
    if (const auto found = numbers_.find(name); found != numbers_.end()) return found->second;
    const auto number = static_cast<uint32_t>(names_.size());
    return numbers_[names_.emplace_back(name)] = number;
}

[[gnu::always_inline]] inline WordPair RangeTracker::key_of(const Thread& thread, const ctf::Event& event,
                                                            const Binding& binding) {
    // ROCTx's two kinds come before the pairs.
    const uint64_t kind = binding.role <= Role::pair_end ? binding.pair + 2 : is_keyed(binding) ? 1 : 0;
    if (!is_keyed(binding)) return {kind << 32U | thread.number, 0};
    const ctf::Field key = event.field(*binding.key);
    return {kind << 32U | thread.process->number, key.kind() == ctf::Kind::string
                                                      ? std::hash<std::string_view>()(key.text(scratch_))
                                                      : key.integer()};
}

[[gnu::always_inline]] inline void RangeTracker::close(const Range& range, int64_t time,
                                                       const ctf::Event* event) {
    for (Observer* observer : observers_) observer->range_ended(range, std::max(time, range.begin), event);
    free_slots_.push_back(range.slot);
}

void RangeTracker::close_oldest(Queue& queue, int64_t time, const ctf::Event* event) {
    close(queue.ranges[queue.first++].range, time, event);
    if (2 * queue.first >= queue.ranges.size())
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
    if (queue.ranges.size() - queue.first == max_open) close_oldest(queue, time, nullptr);
    const uint32_t name = binding.role == Role::pair_begin
                              ? pair_names_[binding.pair]
                              : intern(event.field(*binding.name).text(scratch_));
    if (free_slots_.empty()) free_slots_.push_back(slot_count_++);
    const Open& open = queue.ranges.emplace_back(name, ++last_id_, thread, time, is_keyed(binding),
                                                 free_slots_.back(), level);
    free_slots_.pop_back();
    for (Observer* observer : observers_) observer->range_began(open.range, event);
}

bool RangeTracker::end_keyed(const WordPair& key, const ctf::Event& event, int64_t time) {
    auto found = open_.find(key);
    if (found == open_.end()) return false;
    Queue& queue = found.value();
    close_oldest(queue, time, &event);
    if (!queue.ranges.empty()) return true;
    spare_.swap(queue.ranges);
    open_.erase(found);
    ++version_;
    return true;
}

/// Ranges above `level` have lost their pops.
[[gnu::always_inline]] inline bool RangeTracker::end_latest(Queue& queue, uint64_t level,
                                                            const ctf::Event& event, int64_t time) {
    while (queue.ranges.size() > queue.first) {
        const Open& top = queue.ranges.back();
        if (level != no_level && top.level < level) break;
        const bool is_match = level == no_level || top.level == no_level || top.level == level;
        close(top.range, time, is_match ? &event : nullptr);
        queue.ranges.pop_back();
        if (is_match) return true;
    }
    return false;
}

[[gnu::noinline]] bool RangeTracker::end_any(const Thread& thread, const ctf::Event& event,
                                             const Binding& binding, int64_t time) {
    const WordPair key = key_of(thread, event, binding);
    const uint64_t level = binding.role == Role::range_pop ? binding.level.read(event, no_level) : no_level;
    if (is_keyed(binding) ? end_keyed(key, event, time) : end_latest(queue_of(key), level, event, time))
        return true;
    if (binding.role == Role::pair_end) ++element(stray_ends_, pair_names_[binding.pair]);
    return false;
}

// The usual range is a pair without a key, whose queue has been used before.

[[gnu::always_inline]] inline RangeTracker::Queue* RangeTracker::usual_queue(const Thread& thread,
                                                                             const Binding& binding) {
    if (binding.role > Role::pair_end || binding.key != nullptr) return nullptr;
    const uint64_t key = uint64_t{binding.pair + 2} << 32U | thread.number;
    const Shortcut& shortcut = shortcut_for(key);
    return shortcut.version == version_ && shortcut.key.first == key ? shortcut.queue : nullptr;
}

void RangeTracker::begin(const Thread& thread, const ctf::Event& event, const Binding& binding,
                         int64_t time) {
    Queue* const queue = usual_queue(thread, binding);
    if (queue == nullptr || queue->ranges.size() >= max_open || free_slots_.empty()) [[unlikely]]
        return begin_any(thread, event, binding, time);
    const Open& open = queue->ranges.emplace_back(pair_names_[binding.pair], ++last_id_, thread, time, false,
                                                  free_slots_.back(), no_level);
    free_slots_.pop_back();
    for (Observer* observer : observers_) observer->range_began(open.range, event);
}

bool RangeTracker::end(const Thread& thread, const ctf::Event& event, const Binding& binding, int64_t time) {
    Queue* const queue = usual_queue(thread, binding);
    if (queue == nullptr || queue->ranges.size() == queue->first) [[unlikely]]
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
    open_.clear();
    std::ranges::sort(ranges, std::greater(), &Range::id);
    for (const Range& range : ranges) close(range, range.thread->process->end, nullptr);
}

}  // namespace furrow::analysis
