#pragma once

#include "analysis/timeline/particulars.hpp"
#include "analysis/timeline/timeline.hpp"

namespace furrow::analysis {

/// Finds whom each wait for a lock waited for: the thread whose hold covers most of it.
class LockHolders {
public:
    /// Must hear of every hold, however short.
    void note_hold(const Slice& hold, int64_t end);
    /// Sets `other_thread`, `other_site` and `held_for`. A wait that gave up, or never ended, is reported
    /// before the hold that blocked it, so its particulars may change at a later note_hold().
    void find_holder(const Slice& wait, int64_t end, const std::shared_ptr<Particulars>& particulars);

private:
    struct Span {
        const Thread* thread;
        LocationId site;
        int64_t begin;
        int64_t end;
    };
    struct Inquiry {
        Span wait;
        bool is_for_reading;
        std::weak_ptr<Particulars> particulars;

        void consider(const Span& hold) const;
    };
    struct LockState {
        /// In the order of their ends, and each shorter than the one before. A hold that a later one outlasts
        /// is dropped, since the later one covers more of any wait that is still going on.
        std::vector<Span> holds;
        /// The same for holds for reading.
        std::vector<Span> readings;
        std::vector<Inquiry> open_inquiries;
    };

    /// By lock.
    std::vector<LockState> locks_;
};

}  // namespace furrow::analysis
