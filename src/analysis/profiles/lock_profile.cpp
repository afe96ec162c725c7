#include "analysis/profiles/profile.hpp"

namespace furrow::analysis {
namespace {

struct LockReport {
    struct Use {
        uint64_t acquisitions = 0;
        /// Acquisitions for which another thread had to unlock first.
        uint64_t contentions = 0;
        uint64_t failures = 0;
        uint64_t wait_time = 0;
        uint64_t longest_wait = 0;
        uint64_t hold_time = 0;
        uint64_t longest_hold = 0;
        uint64_t unfinished = 0;
    };
    struct Site {
        /// The user's own line; null without the `ip` context.
        const symbols::Frame* frame = nullptr;
        Use use = {};
    };
    struct Mutex {
        const Process* process = nullptr;
        uint64_t address = 0;
        /// Of the global variable that it is, or is in; otherwise empty.
        std::string name;
        LockKind kind = LockKind::mutex;
        bool is_shared = false;
        /// A semaphore that no thread posts after its own wait. Like a condition, it counts in no total.
        bool is_signal = false;
        uint32_t number = 0;
        Use use = {};
        std::vector<Site> sites = {};
    };
    /// A thread that was still waiting at the end, as in a deadlock.
    struct BlockedThread {
        const Thread* thread = nullptr;
        const symbols::Frame* site = nullptr;
        int64_t since = 0;
        /// An index of `locks`.
        size_t lock = 0;
        /// Null if unknown.
        const Thread* holder = nullptr;
        const symbols::Frame* holder_site = nullptr;
    };

    struct Timing {
        std::string name;
        Distribution durations;
    };

    /// All lists are longest wait first.
    std::vector<Mutex> locks;
    /// Waiting there is what a thread does when it has no work, so it counts in nothing else.
    std::vector<Mutex> conditions;
    /// For tables: `locks` without its signals, and `conditions` with them.
    std::span<const Mutex> held_locks;
    std::vector<Mutex> idle_waits;
    std::vector<Site> sites;
    std::vector<BlockedThread> blocked_threads;
    Use total;
    /// Of all waits, then of all holds.
    std::vector<Timing> timings;
};

Schema<LockReport> lock_schema(const LockReport& report) {
    using Use = LockReport::Use;
    using Site = LockReport::Site;
    using Mutex = LockReport::Mutex;
    using Blocked = LockReport::BlockedThread;
    using Timing = LockReport::Timing;
    const auto use = Schema<Use>()
                         .add("acquisitions", Type::count, &Use::acquisitions)
                         .add("contentions", Type::count, &Use::contentions)
                         .add("failures", Type::count, &Use::failures)
                         .add("wait_ns", Type::duration, &Use::wait_time)
                         .add("max_wait_ns", Type::duration, &Use::longest_wait)
                         .add("hold_ns", Type::duration, &Use::hold_time)
                         .add("max_hold_ns", Type::duration, &Use::longest_hold);
    const auto sites = Schema<Site>().add("function", Type::frame, &Site::frame).include(&Site::use, use);
    const auto place = Schema<Mutex>()
                           .add("address", Type::number, &Mutex::address)
                           .add("name", Type::text,
                                [](const Mutex& mutex) {
                                    return mutex.name.empty() ? std::nullopt : std::optional(mutex.name);
                                })
                           .add("process", Type::process, &Mutex::process)
                           .add_for_layouts("main_site", Type::frame,
                                            [](const Mutex& mutex) { return mutex.sites[0].frame; });
    const auto mutexes =
        Schema<Mutex>()
            .include(std::identity(), place)
            .add("kind", Type::text, [](const Mutex& mutex) { return std::string(name_of(mutex.kind)); })
            .add("shared_by_processes", Type::flag, &Mutex::is_shared)
            .add_for_layouts("full_kind", Type::text,
                             [](const Mutex& mutex) {
                                 return (mutex.is_shared ? "shared " : "") + std::string(name_of(mutex.kind));
                             })
            .add("is_signal", Type::flag, &Mutex::is_signal)
            .include(&Mutex::use, use)
            .nest("sites", Type::list, &Mutex::sites, sites);
    const auto sleep =
        Schema<Use>()
            .add("waits", Type::count,
                 [](const Use& each) { return each.acquisitions + each.failures + each.unfinished; })
            .add("timeouts", Type::count, &Use::failures)
            .add("wait_ns", Type::duration, &Use::wait_time)
            .add("max_wait_ns", Type::duration, &Use::longest_wait);
    const auto conditions =
        Schema<Mutex>()
            .include(std::identity(), place)
            .include(&Mutex::use, sleep)
            .nest("sites", Type::list, &Mutex::sites,
                  Schema<Site>().add("function", Type::frame, &Site::frame).include(&Site::use, sleep));
    const auto mutex_of = [&report](const Blocked& blocked) -> const Mutex& {
        return report.locks[blocked.lock];
    };
    const auto blocked_threads =
        Schema<Blocked>()
            .add("thread", Type::thread, &Blocked::thread)
            .add("address", Type::number, [=](const Blocked& blocked) { return mutex_of(blocked).address; })
            .add("since_ns", Type::time, &Blocked::since)
            .add("site", Type::frame, &Blocked::site)
            .add("holder_tid", Type::number,
                 [](const Blocked& blocked) {
                     return blocked.holder != nullptr ? blocked.holder->tid : std::nullopt;
                 })
            .add("holder_site", Type::frame, &Blocked::holder_site)
            .add_for_layouts("holder", Type::thread, &Blocked::holder)
            .nest("lock", Type::record, mutex_of, mutexes, Visibility::layouts);
    const auto timings = Schema<Timing>()
                             .add_for_layouts("name", Type::text, &Timing::name)
                             .add_for_layouts("count", Type::count,
                                              [](const Timing& timing) { return timing.durations.count(); })
                             .add_for_layouts("total_ns", Type::duration,
                                              [](const Timing& timing) { return timing.durations.total(); })
                             .include(&Timing::durations, duration_schema());
    return Schema<LockReport>()
        .include(&LockReport::total, use)
        .nest("locks", Type::list, &LockReport::locks, mutexes)
        .add_for_layouts("has_other_kinds", Type::flag,
                         [](const LockReport& locks) {
                             return std::any_of(locks.held_locks.begin(), locks.held_locks.end(),
                                                [](const Mutex& mutex) {
                                                    return mutex.kind != LockKind::mutex || mutex.is_shared;
                                                });
                         })
        .nest("held_locks", Type::list, &LockReport::held_locks, mutexes, Visibility::layouts)
        .nest("idle_waits", Type::list, &LockReport::idle_waits, conditions, Visibility::layouts)
        .nest("conditions", Type::list, &LockReport::conditions, conditions)
        .nest("sites", Type::list, &LockReport::sites, sites)
        .nest("still_waiting", Type::list, &LockReport::blocked_threads, blocked_threads)
        .nest(
            "waits", Type::record, [](const LockReport& locks) -> auto& { return locks.timings[0]; }, timings)
        .nest(
            "holds", Type::record, [](const LockReport& locks) -> auto& { return locks.timings[1]; }, timings)
        .nest("timings", Type::list, &LockReport::timings, timings, Visibility::layouts);
}

using Use = LockReport::Use;

void add(Use& sum, const Use& use) {
    sum = {sum.acquisitions + use.acquisitions,
           sum.contentions + use.contentions,
           sum.failures + use.failures,
           sum.wait_time + use.wait_time,
           std::max(sum.longest_wait, use.longest_wait),
           sum.hold_time + use.hold_time,
           std::max(sum.longest_hold, use.longest_hold),
           sum.unfinished + use.unfinished};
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
        use.unfinished += outcome == WaitOutcome::unfinished ? 1 : 0;
        if (wait.kind == LockKind::condition) return;
        (wait.kind == LockKind::semaphore ? semaphores_[wait.lock].waits : waits_).add(time);
        if (outcome == WaitOutcome::unfinished) open_waits_.push_back(wait);
    }

    void lock_held(const LockSpan& hold, bool is_finished) override {
        Use& use = use_of(hold);
        const uint64_t time = elapsed(hold.begin, hold.end);
        use.hold_time += time;
        use.longest_hold = std::max(use.longest_hold, time);
        holds_.add(time);
        if (hold.kind == LockKind::semaphore) semaphores_[hold.lock].is_held = true;
        if (!is_finished) open_holds_[hold.lock] = hold;
    }

    std::optional<Table> finish() override {
        if (entries_.empty()) return std::nullopt;
        std::map<uint32_t, size_t> lock_numbers;
        std::map<const symbols::Frame*, size_t> site_numbers;
        std::map<std::pair<uint32_t, const symbols::Frame*>, size_t> pair_numbers;
        for (const Entry& entry : entries_) {
            const symbols::Frame* const frame = frame_of(entry.site);
            const Lock& lock = pass_.lock(entry.lock);
            const bool is_condition = lock.kind == LockKind::condition;
            LockReport::Mutex& mutex =
                row_for(lock_numbers, is_condition ? result_.conditions : result_.locks, entry.lock);
            if (mutex.process == nullptr)
                mutex = {lock.process, lock.location.address, pass_.symbolizer().variable_at(lock.location),
                         lock.kind,    lock.is_shared,        is_signal(entry.lock),
                         entry.lock};
            const auto add_to = [&](LockReport::Site& site) {
                site.frame = frame;
                add(site.use, entry.use);
            };
            add_to(row_for(pair_numbers, mutex.sites, {entry.lock, frame}));
            add(mutex.use, entry.use);
            if (is_condition || mutex.is_signal) continue;
            add_to(row_for(site_numbers, result_.sites, frame));
            add(result_.total, entry.use);
        }
        const auto by_wait = [](const auto& row) { return std::pair(row.use.wait_time, row.use.hold_time); };
        sort_descending(result_.sites, by_wait);
        for (std::vector<LockReport::Mutex>* list : {&result_.locks, &result_.conditions}) {
            sort_descending(*list, by_wait);
            for (LockReport::Mutex& mutex : *list) sort_descending(mutex.sites, by_wait);
        }
        std::stable_partition(result_.locks.begin(), result_.locks.end(),
                              std::not_fn(&LockReport::Mutex::is_signal));
        result_.idle_waits = result_.conditions;
        std::ranges::copy_if(result_.locks, std::back_inserter(result_.idle_waits),
                             &LockReport::Mutex::is_signal);
        result_.held_locks =
            std::span(result_.locks)
                .first(result_.locks.size() + result_.conditions.size() - result_.idle_waits.size());
        sort_descending(result_.idle_waits, by_wait);
        for (const auto& [lock, semaphore] : semaphores_) {
            if (semaphore.is_held) waits_.add(semaphore.waits);
        }
        std::erase_if(open_waits_, [&](const LockSpan& wait) { return is_signal(wait.lock); });
        add_blocked_threads();
        result_.timings = {{"Waits", std::move(waits_)}, {"Holds", std::move(holds_)}};
        return lock_schema(result_).table(result_);
    }

private:
    struct Semaphore {
        Distribution waits;
        bool is_held = false;
    };
    struct Entry {
        uint32_t lock;
        LocationId site;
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

    bool is_signal(uint32_t lock) const {
        const auto found = semaphores_.find(lock);
        return found != semaphores_.end() && !found->second.is_held;
    }

    const symbols::Frame* frame_of(LocationId site) { return symbols::own_frame(pass_.frames_of(site)); }

    void add_blocked_threads() {
        if (open_waits_.empty()) return;
        std::map<uint32_t, size_t> places;
        for (size_t place = 0; place < result_.locks.size(); ++place)
            places[result_.locks[place].number] = place;
        std::ranges::stable_sort(open_waits_, {}, &LockSpan::begin);
        for (const LockSpan& wait : open_waits_) {
            const LockSpan& hold = open_holds_[wait.lock];
            result_.blocked_threads.push_back({wait.thread, frame_of(wait.site), wait.begin,
                                               places[wait.lock], hold.thread, frame_of(hold.site)});
        }
    }

    Pass& pass_;
    std::deque<Entry> entries_;
    /// By lock and site.
    WordMap<uint64_t, Entry*> by_key_;
    /// By lock.
    std::vector<Entry*> latest_;
    /// By lock.
    std::map<uint32_t, Semaphore> semaphores_;
    Distribution waits_;
    Distribution holds_;
    std::vector<LockSpan> open_waits_;
    std::map<uint32_t, LockSpan> open_holds_;
    LockReport result_;
};

}  // namespace

std::unique_ptr<Profile> lock_profile(Pass& pass) { return std::make_unique<LockProfile>(pass); }

}  // namespace furrow::analysis
