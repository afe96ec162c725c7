#include "analysis/profiles/profile.hpp"

namespace furrow::analysis {
namespace {

using Use = LockReport::Use;

void add(Use& sum, const Use& use) {
    sum = {sum.acquisitions + use.acquisitions,
           sum.contentions + use.contentions,
           sum.failures + use.failures,
           sum.wait_time + use.wait_time,
           std::max(sum.longest_wait, use.longest_wait),
           sum.hold_time + use.hold_time,
           std::max(sum.longest_hold, use.longest_hold)};
}

class LockProfile final : public Profile {
public:
    explicit LockProfile(Pass& pass) : pass_(pass) {}

    Topics topics() const override { return {.locks = true}; }

    void lock_waited(const LockSpan& wait, WaitOutcome outcome) override {
        Use& use = use_of(wait);
        const uint64_t time = elapsed(wait.begin, wait.end);
        use.acquisitions += outcome <= WaitOutcome::acquired_after_another ? 1 : 0;
        use.contentions += outcome == WaitOutcome::acquired_after_another ? 1 : 0;
        use.failures += outcome == WaitOutcome::failed ? 1 : 0;
        use.wait_time += time;
        use.longest_wait = std::max(use.longest_wait, time);
        waits_.add(time);
        if (outcome == WaitOutcome::unfinished) open_waits_.push_back(wait);
    }

    void lock_held(const LockSpan& hold, bool is_finished) override {
        Use& use = use_of(hold);
        const uint64_t time = elapsed(hold.begin, hold.end);
        use.hold_time += time;
        use.longest_hold = std::max(use.longest_hold, time);
        holds_.add(time);
        if (!is_finished) open_holds_[hold.lock] = hold;
    }

    void add_to(Report& report) override {
        if (entries_.empty()) return;
        LockReport& result = report.locks.emplace();
        std::map<uint32_t, size_t> lock_numbers;
        std::map<const symbols::Frame*, size_t> site_numbers;
        std::map<std::pair<uint32_t, const symbols::Frame*>, size_t> pair_numbers;
        for (const Entry& entry : entries_) {
            const symbols::Frame* const frame = frame_of(entry.site);
            LockReport::Mutex& mutex = row_for(lock_numbers, result.locks, entry.lock);
            if (mutex.process == nullptr) {
                const Lock& lock = pass_.lock(entry.lock);
                mutex = {lock.process, lock.location.address, pass_.symbolizer().variable_at(lock.location)};
            }
            for (LockReport::Site* site : {&row_for(site_numbers, result.sites, frame),
                                           &row_for(pair_numbers, mutex.sites, {entry.lock, frame})}) {
                site->frame = frame;
                add(site->use, entry.use);
            }
            add(mutex.use, entry.use);
            add(result.total, entry.use);
        }
        const auto by_wait = [](const auto& row) { return std::pair(row.use.wait_time, row.use.hold_time); };
        sort_descending(result.locks, by_wait);
        sort_descending(result.sites, by_wait);
        for (LockReport::Mutex& mutex : result.locks) sort_descending(mutex.sites, by_wait);
        add_blocked_threads(result);
        result.waits = std::move(waits_);
        result.holds = std::move(holds_);
    }

private:
    struct Entry {
        uint32_t lock;
        Code site;
        Use use = {};
    };

    [[gnu::always_inline]] Use& use_of(const LockSpan& span) {
        Entry*& latest = element(latest_, span.lock);
        if (latest == nullptr || latest->site != span.site) latest = &entry_of(span);
        return latest->use;
    }

    Entry& entry_of(const LockSpan& span) {
        Entry*& entry = by_key_[uint64_t{span.lock} << 32U | span.site];
        return *(entry = entry != nullptr ? entry : &entries_.emplace_back(Entry{span.lock, span.site}));
    }

    const symbols::Frame* frame_of(Code site) { return symbols::own_frame(pass_.frames_of(site)); }

    void add_blocked_threads(LockReport& result) {
        if (open_waits_.empty()) return;
        std::map<std::pair<const Process*, uint64_t>, size_t> places;
        for (size_t place = 0; place < result.locks.size(); ++place)
            places[{result.locks[place].process, result.locks[place].address}] = place;
        std::ranges::stable_sort(open_waits_, {}, &LockSpan::begin);
        for (const LockSpan& wait : open_waits_) {
            const Lock& lock = pass_.lock(wait.lock);
            const LockSpan& hold = open_holds_[wait.lock];
            result.blocked_threads.push_back({wait.thread, frame_of(wait.site), wait.begin,
                                              places[{lock.process, lock.location.address}], hold.thread,
                                              frame_of(hold.site)});
        }
    }

    Pass& pass_;
    std::deque<Entry> entries_;
    /// By lock and site.
    WordMap<uint64_t, Entry*> by_key_;
    /// By lock.
    std::vector<Entry*> latest_;
    Distribution waits_;
    Distribution holds_;
    std::vector<LockSpan> open_waits_;
    std::map<uint32_t, LockSpan> open_holds_;
};

}  // namespace

std::unique_ptr<Profile> lock_profile(Pass& pass) { return std::make_unique<LockProfile>(pass); }

}  // namespace furrow::analysis
