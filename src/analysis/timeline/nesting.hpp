#pragma once

#include <unordered_map>
#include <unordered_set>

#include "analysis/timeline/timeline.hpp"

namespace furrow::analysis {

/// Learns, during Pass::look_ahead(), which ranges nest with the calls and the other ranges of their thread.
/// A file that is written as a stream must put a range on a track when it begins, but only its end shows
/// whether it nests.
class NestingSurvey final : public Observer {
public:
    /// If one finished range overlaps something, or ends on another thread, no range of its name counts as
    /// nesting.
    bool nests(const Slice& slice) const {
        return slice.kind == TrackKind::calls ||
               (slice.kind == TrackKind::ranges && nests(slice.id, slice.name));
    }

    Topics topics() const override { return {.calls = true, .ranges = true, .events = true}; }
    void event_met(const Thread& thread, const ctf::Event&, int64_t) override { current_ = &thread; }
    void call_began(const Thread& thread, const Call& call) override;
    void call_was_open(const Thread& thread, const Call& call) override;
    void call_ended(const Thread& thread, const Call& call, int64_t end) override;
    void range_began(const Range& range, const ctf::Event& event) override;
    void range_ended(const Range& range, int64_t end, const ctf::Event* event) override;

private:
    struct ThreadState {
        /// What is open and may yet nest. A call is 0, and a range is its id.
        std::vector<uint64_t> stack;
        /// Calls that began before the trace will be put at the thread's first call event. This counts the
        /// entries of `stack` that are older than that event, once it has come.
        std::optional<size_t> older_entries;
        /// The names of such older ranges that have ended. They overlap any such call that ends later.
        std::vector<uint32_t> ended_older_names;

        void note_call_event() { older_entries = older_entries.value_or(stack.size()); }
        void pop();
    };

    bool nests(uint64_t id, uint32_t name) const;

    /// That of the latest event.
    const Thread* current_ = nullptr;
    std::vector<ThreadState> threads_;
    /// The position in its stack of each range that is in one.
    std::unordered_map<uint64_t, size_t> places_;
    std::vector<uint8_t> overlapping_names_;
    std::unordered_set<uint64_t> overlapping_ids_;
};

}  // namespace furrow::analysis
