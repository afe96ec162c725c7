#pragma once

#include "analysis/model/observer.hpp"
#include "analysis/model/typed_event.hpp"

namespace furrow::analysis {

struct Lock {
    const Process* process = nullptr;
    /// The mutex's location at its first use: see Symbolizer::variable_at().
    symbols::Location location;
};

/// Turns the operations on mutexes into waits and holds.
class alignas(64) LockTracker {
public:
    explicit LockTracker(Observers observers) : observers_(std::move(observers)) {}

    void take(const Thread& thread, Role role, LockEvent event, int64_t time);
    void finish();

    const Lock& lock(uint32_t number) const { return states_[number].lock; }

private:
    struct State {
        Lock lock;
        /// Its thread is null while the mutex is free.
        LockSpan hold = {};
        /// More than one for a recursive mutex.
        uint64_t depth = 0;
        /// When and by whom it was last unlocked. That tells a contended wait from the mere cost of locking.
        int64_t released_at = INT64_MIN;
        const Thread* released_by = nullptr;
    };

    uint32_t add_lock(Process& process, uint64_t address);
    uint32_t number_of(Process& process, uint64_t address);
    void acquire(State& state, const LockSpan& wait);
    void release(State& state, int64_t time, bool is_finished);

    Observers observers_;
    std::vector<State> states_;
    /// By process and address.
    WordMap<WordPair, uint32_t> numbers_;
    /// By thread. Its thread is null unless it is waiting.
    std::vector<LockSpan> waits_;
};

}  // namespace furrow::analysis
