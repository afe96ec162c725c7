#pragma once

#include "analysis/model/observer.hpp"
#include "analysis/model/typed_event.hpp"

namespace furrow::analysis {

struct Lock {
    /// The first that has used it.
    const Process* process = nullptr;
    /// Its location at its first use: see Symbolizer::variable_at().
    symbols::Location location;
    LockKind kind = LockKind::mutex;
    /// Whether another process has used it too.
    bool is_shared = false;
};

/// "mutex", "rwlock", "spin lock", "semaphore" or "condition".
std::string_view name_of(LockKind kind);

/// Turns the operations on locks into waits and holds.
class alignas(64) LockTracker {
public:
    explicit LockTracker(Observers observers) : observers_(std::move(observers)) {}

    void take(const Thread& thread, Role role, LockEvent event, int64_t time);
    /// A thread that is cancelled leaves its wait.
    void finish(const Thread& thread, int64_t time);
    /// Its events are missing from `time` on, so what it has held or waited for until then ends there.
    void interrupt(const Thread& thread, int64_t time);
    void note_end(const Process& process, int64_t time);
    void finish();

    const Lock& lock(uint32_t number) const { return states_[number].lock; }

private:
    struct Hold {
        /// Its thread is null if there is no hold.
        LockSpan span = {};
        /// More than one if the thread has taken it again.
        uint64_t depth = 0;
    };
    /// When and by whom a lock was last given up. That tells a contended wait from the mere cost of locking.
    struct Release {
        int64_t time = INT64_MIN;
        const Thread* thread = nullptr;

        bool has_ended(const LockSpan& wait) const { return time > wait.begin && thread != wait.thread; }
    };
    struct Wait {
        /// Its thread is null unless that is waiting.
        LockSpan span;
        /// Of the lock, in the thread's own process.
        uint64_t address = 0;
        /// When the thread last lost events. A hold from before lasts until then at most.
        int64_t cut_at = INT64_MIN;
    };
    struct State {
        Lock lock;
        Hold exclusive = {};
        Release released = {};
        Release released_by_reader = {};
    };

    uint32_t add_lock(Process& process, uint64_t address, LockKind kind);
    uint32_t number_of(Process& process, uint64_t address, LockKind kind);
    void share(Process& process, uint64_t address, uint64_t id);
    void acquire(State& state, const LockSpan& wait);
    void hold_beside_others(const LockSpan& wait);
    void release(State& state, int64_t time, bool is_finished);
    void release_early(const Thread& thread, uint64_t address, int64_t time);
    int64_t end_of(const LockSpan& hold, int64_t time) const;
    void report(Hold& hold, int64_t time, bool is_finished);

    Observers observers_;
    std::vector<State> states_;
    /// By process and address.
    WordMap<WordPair, uint32_t> numbers_;
    /// Those whose address another kind of lock has taken: by process with kind, and address.
    WordMap<WordPair, uint32_t> displaced_;
    /// By origin and id.
    WordMap<WordPair, uint32_t> shared_numbers_;
    /// Those of readers and of semaphores, by lock and thread.
    WordMap<WordPair, Hold> shared_holds_;
    /// By thread.
    std::vector<Wait> waits_;
    /// By process.
    std::map<uint32_t, int64_t> ends_;
};

}  // namespace furrow::analysis
