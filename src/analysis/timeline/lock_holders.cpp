#include "analysis/timeline/lock_holders.hpp"

namespace furrow::analysis {
namespace {

// For one lock.
constexpr size_t max_holds = 32;
constexpr size_t max_inquiries = 4'096;

}  // namespace

void LockHolders::Inquiry::consider(const Span& hold) const {
    // A thread blocks itself only if it locks again what it holds.
    if (hold.thread == wait.thread && hold.end < wait.end) return;
    const uint64_t overlap = elapsed(std::max(hold.begin, wait.begin), std::min(hold.end, wait.end));
    const std::shared_ptr<Particulars> result = particulars.lock();
    if (!result || overlap <= result->held_for) return;
    result->other_thread = hold.thread;
    result->other_site = hold.site;
    result->held_for = overlap;
}

void LockHolders::note_hold(const Slice& hold, int64_t end) {
    LockState& lock = element(locks_, hold.name);
    const Span span{hold.thread, hold.site, hold.begin, end};
    std::erase_if(lock.open_inquiries, [&](const Inquiry& inquiry) {
        if (inquiry.is_for_reading && hold.is_for_reading) return false;
        inquiry.consider(span);
        // Of several readers, one that came after the wait may leave first.
        return !hold.is_for_reading || hold.begin < inquiry.wait.end;
    });

    std::vector<Span>& holds = hold.is_for_reading ? lock.readings : lock.holds;
    while (!holds.empty() && elapsed(holds.back().begin, holds.back().end) <= elapsed(hold.begin, end))
        holds.pop_back();
    if (holds.size() == max_holds) holds.erase(holds.begin());
    holds.push_back(span);
}

void LockHolders::find_holder(const Slice& wait, int64_t end,
                              const std::shared_ptr<Particulars>& particulars) {
    LockState& lock = element(locks_, wait.name);
    Inquiry inquiry{{wait.thread, wait.site, wait.begin, end}, wait.is_for_reading, particulars};
    for (const Span& hold : lock.holds) inquiry.consider(hold);
    if (!wait.is_for_reading) {
        for (const Span& hold : lock.readings) inquiry.consider(hold);
    }
    if (!wait.is_unfinished && !wait.has_failed) return;
    if (lock.open_inquiries.size() < max_inquiries) lock.open_inquiries.push_back(std::move(inquiry));
}

}  // namespace furrow::analysis
