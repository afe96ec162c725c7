#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

namespace furrow::ctf {

/// Streams by the time of their next event, then by number. The standard heap cannot change its top in
/// place, which is what a merge does for every event.
class TimeHeap {
public:
    struct Entry {
        int64_t time;
        size_t stream;

        bool precedes(const Entry& other) const {
            return time < other.time || (time == other.time && stream < other.stream);
        }
    };

    bool empty() const { return entries_.empty(); }
    const Entry& top() const { return entries_.front(); }

    /// The latest time at which the top's stream would still come first.
    int64_t top_lasts_until() const {
        if (entries_.size() == 1) return INT64_MAX;
        const Entry& second = entries_[entries_.size() > 2 && entries_[2].precedes(entries_[1]) ? 2 : 1];
        return second.time - (second.stream < top().stream ? 1 : 0);
    }

    void push(Entry entry) {
        entries_.push_back(entry);
        std::push_heap(entries_.begin(), entries_.end(),
                       [](const Entry& left, const Entry& right) { return right.precedes(left); });
    }

    void pop() {
        const Entry last = entries_.back();
        entries_.pop_back();
        if (!empty()) replace_top(last);
    }

    void replace_top(Entry entry) {
        const size_t size = entries_.size();
        size_t hole = 0;
        for (size_t child = 1; child < size; child = 2 * hole + 1) {
            if (child + 1 < size && entries_[child + 1].precedes(entries_[child])) ++child;
            if (entry.precedes(entries_[child])) break;
            entries_[hole] = entries_[child];
            hole = child;
        }
        entries_[hole] = entry;
    }

private:
    std::vector<Entry> entries_;
};

}  // namespace furrow::ctf
