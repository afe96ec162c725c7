#include "analysis/trackers/lock_tracker.hpp"

#include <cerrno>

namespace furrow::analysis {

uint32_t LockTracker::add_lock(Process& process, uint64_t address) {
    states_.push_back({{&process, process.addresses.locate(address)}});
    return numbers_[{process.number, address}] = static_cast<uint32_t>(states_.size() - 1);
}

[[gnu::always_inline]] inline uint32_t LockTracker::number_of(Process& process, uint64_t address) {
    const auto found = numbers_.find({process.number, address});
    return found != numbers_.end() ? found->second : add_lock(process, address);
}

[[gnu::always_inline]] inline void LockTracker::release(State& state, int64_t time, bool is_finished) {
    state.hold.end = state.released_at = std::max(time, state.hold.begin);
    for (Observer* observer : observers_) observer->lock_held(state.hold, is_finished);
    state.released_by = std::exchange(state.hold.thread, nullptr);
}

[[gnu::always_inline]] inline void LockTracker::acquire(State& state, const LockSpan& wait) {
    // The holder's unlock may be missing: it is recorded after it is done, so it may come later, and LTTng
    // records none for a wait on a condition variable.
    if (state.hold.thread != nullptr && state.hold.thread != wait.thread) release(state, wait.end, true);
    const bool has_waited = state.released_at > wait.begin && state.released_by != wait.thread;
    for (Observer* observer : observers_)
        observer->lock_waited(wait, has_waited ? WaitOutcome::acquired_after_another : WaitOutcome::acquired);
    if (state.hold.thread != nullptr) {
        ++state.depth;
        return;
    }
    state.hold = {wait.lock, wait.site, wait.thread, wait.end, wait.end};
    state.depth = 1;
}

void LockTracker::take(const Thread& thread, Role role, LockEvent event, int64_t time) {
    Process& process = *thread.process;
    const auto [address, status, caller] = event;
    LockSpan& wait = element(waits_, thread.number);
    if (role == Role::unlock) {
        if (status != 0) return;
        State& state = states_[number_of(process, address)];
        if (state.hold.thread == &thread && --state.depth == 0) release(state, time, true);
        return;
    }
    const bool is_awaited = role == Role::lock_result && wait.thread != nullptr &&
                            states_[wait.lock].lock.location.address == address;
    if (!is_awaited) {
        const LocationId site = caller == 0 ? no_location : process.addresses.id_at(caller);
        wait = {number_of(process, address), site, &thread, time, time};
    }
    if (role == Role::lock_request) return;
    wait.end = std::max(time, wait.begin);
    // A robust mutex whose owner has died is acquired all the same.
    if (status == 0 || status == EOWNERDEAD) {
        acquire(states_[wait.lock], wait);
    } else {
        for (Observer* observer : observers_) observer->lock_waited(wait, WaitOutcome::failed);
    }
    wait.thread = nullptr;
}

void LockTracker::finish() {
    for (LockSpan& wait : waits_) {
        if (wait.thread == nullptr) continue;
        wait.end = std::max(wait.thread->process->end, wait.begin);
        for (Observer* observer : observers_) observer->lock_waited(wait, WaitOutcome::unfinished);
    }
    for (State& state : states_) {
        if (state.hold.thread != nullptr) release(state, state.lock.process->end, false);
    }
}

}  // namespace furrow::analysis
