#pragma once

#include "analysis/model/observer.hpp"

namespace furrow::analysis {

/// Finds the end that belongs to each range's begin.
class RangeTracker {
public:
    RangeTracker(Observers observers, const std::vector<EventPair>& pairs);

    void begin(const Thread& thread, const ctf::Event& event, const Binding& binding, int64_t time);
    /// False if no range is open that it could end.
    bool end(const Thread& thread, const ctf::Event& event, const Binding& binding, int64_t time);
    void finish();

    const std::string& name(uint32_t number) const { return names_[number]; }
    /// How many ends had no begin, by name. ROCTx's ends have no name and are not counted.
    const std::vector<uint64_t>& stray_ends() const { return stray_ends_; }

private:
    struct alignas(64) Open {
        /// It is constructed in place, because a copy would wait for the stores that have just made the
        /// original.
        Open(uint32_t name, uint64_t id, const Thread& thread, int64_t begin, bool is_keyed, uint32_t slot,
             uint64_t depth)
            : range{name, id, &thread, begin, is_keyed, slot}, level(depth) {}

        Range range;
        /// ROCTx's depth.
        uint64_t level;
    };
    /// The open ranges of one key, oldest first. Those before `first` have ended.
    struct Queue {
        std::vector<Open> ranges;
        size_t first = 0;
    };

    /// A cached entry of `open_`, which saves most events a hash lookup.
    struct Shortcut {
        WordPair key;
        /// The entry is valid while this equals `version_`.
        uint64_t version = 0;
        Queue* queue = nullptr;
    };

    Shortcut& shortcut_for(uint64_t key) { return shortcuts_[(key + (key >> 32U) * 37) % shortcuts_.size()]; }
    Queue* usual_queue(const Thread& thread, const Binding& binding);
    void begin_any(const Thread& thread, const ctf::Event& event, const Binding& binding, int64_t time);
    bool end_any(const Thread& thread, const ctf::Event& event, const Binding& binding, int64_t time);
    Queue& queue_of(const WordPair& key);
    bool end_keyed(const WordPair& key, const ctf::Event& event, int64_t time);
    bool end_latest(Queue& queue, uint64_t level, const ctf::Event& event, int64_t time);
    uint32_t intern(std::string_view name);
    WordPair key_of(const Thread& thread, const ctf::Event& event, const Binding& binding);
    void close(const Range& range, int64_t time, const ctf::Event* event);
    void close_oldest(Queue& queue, int64_t time, const ctf::Event* event);

    Observers observers_;
    std::deque<std::string> names_;
    tsl::robin_map<std::string_view, uint32_t> numbers_;
    /// By pair.
    std::vector<uint32_t> pair_names_;
    /// By the pair with its thread, or by the pair with its process and then the key.
    WordMap<WordPair, Queue> open_;
    /// Changes whenever the values of `open_` may have moved.
    uint64_t version_ = 1;
    std::array<Shortcut, 256> shortcuts_{};
    /// The storage of a finished queue, which the next keyed range reuses.
    std::vector<Open> spare_;
    std::vector<uint64_t> stray_ends_;
    uint64_t last_id_ = 0;
    std::vector<uint32_t> free_slots_;
    uint32_t slot_count_ = 0;
    std::string scratch_;
};

}  // namespace furrow::analysis
