#pragma once

#include <set>

#include "analysis/model/vocabulary.hpp"
#include "analysis/trackers/coverage.hpp"
#include "ctf/reader/stored_event.hpp"
#include "io/scratch_queues.hpp"

namespace furrow::analysis {

/// When the call of a late entry began. `time` is the event's own.
inline int64_t begin_of_late_call(const ctf::Event& event, const Binding& binding, int64_t time) {
    int64_t begin = 0;
    return __builtin_sub_overflow(time, binding.duration.read(event), &begin) ? time : begin;
}

/// `furrow record --min-duration` writes a call's entry only once the call has turned out long, which may be
/// after other events within it. This reads ahead for such entries and their arguments, so that a pass can
/// take them at the time when the call began. It adds the calls that the recorder saw running and that never
/// ended.
class LateEntries {
public:
    /// A pass stops at `end`, so the entries of the calls that are open then are needed early too.
    LateEntries(ctf::Catalog& catalog, const Vocabulary& vocabulary, const Coverage& coverage, int64_t end);

    /// Gives one pass the events that it is to take early.
    class Replay {
    public:
        explicit Replay(const LateEntries& entries);

        /// Calls `take(event, begin)` for each that is due before an event of this time.
        template <typename Take>
        void advance(int64_t time, const Take& take) {
            while (!heads_.empty() && heads_.begin()->first < time) {
                const int64_t begin = pop();
                take(event_.get(), begin);
            }
        }
        /// Call it for each late entry and each event of arguments, in the trace's order.
        bool was_replayed() { return replayed_.erase(count_++) != 0; }

    private:
        struct Head {
            io::ScratchQueues::Place place;
            std::string_view record = {};
        };

        /// Loads the first head's event, and returns when its call began.
        int64_t pop();
        void load(size_t queue);

        const io::ScratchQueues& queues_;
        /// By queue.
        std::vector<Head> places_;
        /// The queues, by the time at which their next event is due.
        std::set<std::pair<int64_t, size_t>> heads_;
        /// The numbers of the replayed events that the reader has yet to reach.
        std::set<uint64_t> replayed_;
        uint64_t count_ = 0;
        ctf::StoredEvent event_;
    };

    bool empty() const { return queues_.size() == 0; }

private:
    /// One for each thread, whose late entries come in the order in which the calls began.
    io::ScratchQueues queues_;
};

}  // namespace furrow::analysis
