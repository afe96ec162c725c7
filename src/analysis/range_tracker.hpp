#pragma once

#include "analysis/observer.hpp"

namespace furrow::analysis {

/// Finds the end that belongs to each range's begin.
class RangeTracker {
public:
    RangeTracker(Audience audience, const std::vector<EventPair>& pairs);

    void begin(const Thread& thread, const ctf::Event& event, const Reading& reading, int64_t time);
    /// False if no range is open that it could end.
    bool end(const Thread& thread, const ctf::Event& event, const Reading& reading, int64_t time);
    void finish();

    const std::string& name(uint32_t number) const { return names_[number]; }
    /// By name; the ends of ROCTx have none and are left out.
    const std::vector<uint64_t>& stray_ends() const { return stray_ends_; }

private:
    struct Open {
        Range range;
        /// ROCTx's depth.
        uint64_t level;
    };
    /// Oldest first. Those before `first` are over.
    struct Queue {
        std::vector<Open> ranges;
        size_t first = 0;
    };

    uint32_t intern(std::string_view name);
    WordPair key_of(const Thread& thread, const ctf::Event& event, const Reading& reading);
    void close(const Range& range, int64_t time, const ctf::Event* event);
    void close_oldest(Queue& queue, int64_t time, const ctf::Event* event);

    Audience audience_;
    std::deque<std::string> names_;
    tsl::robin_map<std::string_view, uint32_t> numbers_;
    /// By pair.
    std::vector<uint32_t> pair_names_;
    /// By the pair with its thread, or by the pair with its process and then the key.
    WordMap<WordPair, Queue> open_;
    /// Emptied, so that a keyed range needs no allocation.
    std::vector<Open> spare_;
    std::vector<uint64_t> stray_ends_;
    uint64_t last_id_ = 0;
    std::vector<uint32_t> free_slots_;
    uint32_t slot_count_ = 0;
    std::string scratch_;
};

}  // namespace furrow::analysis
