#include "analysis/trackers/lock_tracker.hpp"

#include <algorithm>
#include <cerrno>

namespace furrow::analysis {
namespace {

/// Of a shared lock that has had no operation yet.
constexpr auto unknown_kind = static_cast<LockKind>(UINT8_MAX);

LockKind kind_of_lock(LockKind use) { return use == LockKind::read ? LockKind::write : use; }

}  // namespace

std::string_view name_of(LockKind kind) {
    constexpr std::string_view names[] = {"mutex", "rwlock", "rwlock", "spin lock", "semaphore", "condition"};
    return names[static_cast<size_t>(kind)];
}

/// Memory that has held one kind of lock may later hold another.
uint32_t LockTracker::add_lock(Process& process, uint64_t address, LockKind kind) {
    auto [entry, is_new] = numbers_.try_emplace({process.number, address});
    if (!is_new && states_[entry->second].lock.kind == unknown_kind) {
        states_[entry->second].lock.kind = kind;
        return entry->second;
    }
    const auto key_of = [&](LockKind each) {
        return WordPair{uint64_t{process.number} << 8U | uint8_t(each), address};
    };
    if (!is_new) displaced_[key_of(states_[entry->second].lock.kind)] = entry->second;
    if (const auto former = displaced_.find(key_of(kind)); former != displaced_.end())
        return entry.value() = former->second;
    states_.push_back({{&process, process.addresses.locate(address), kind}});
    return entry.value() = static_cast<uint32_t>(states_.size() - 1);
}

[[gnu::always_inline]] inline uint32_t LockTracker::number_of(Process& process, uint64_t address,
                                                              LockKind kind) {
    const auto found = numbers_.find({process.number, address});
    return found != numbers_.end() && states_[found->second].lock.kind == kind
               ? found->second
               : add_lock(process, address, kind);
}

void LockTracker::share(Process& process, uint64_t address, uint64_t id) {
    const auto [entry, is_new] = shared_numbers_.try_emplace({process.origin, id}, states_.size());
    if (is_new) states_.push_back({{&process, process.addresses.locate(address), unknown_kind}});
    Lock& lock = states_[numbers_[{process.number, address}] = entry->second].lock;
    lock.is_shared = lock.is_shared || lock.process != &process;
}

[[gnu::always_inline]] inline int64_t LockTracker::end_of(const LockSpan& hold, int64_t time) const {
    const int64_t cut_at = waits_[hold.thread->number].cut_at;
    return std::max(cut_at >= hold.begin ? std::min(cut_at, time) : time, hold.begin);
}

[[gnu::always_inline]] inline void LockTracker::report(Hold& hold, int64_t time, bool is_finished) {
    hold.span.end = end_of(hold.span, time);
    for (Observer* observer : observers_) observer->lock_held(hold.span, is_finished);
}

[[gnu::always_inline]] inline void LockTracker::release(State& state, int64_t time, bool is_finished) {
    report(state.exclusive, time, is_finished);
    state.released = {state.exclusive.span.end, std::exchange(state.exclusive.span.thread, nullptr)};
}

[[gnu::always_inline]] inline void LockTracker::acquire(State& state, const LockSpan& wait) {
    // The holder's unlock may be missing: it is recorded after it is done, so it may come later, and LTTng
    // records none for a wait on a condition variable.
    Hold& hold = state.exclusive;
    if (const Thread* holder = hold.span.thread;
        holder != nullptr && (holder != wait.thread || waits_[holder->number].cut_at >= hold.span.begin))
        [[unlikely]] {
        const auto death =
            holder->process != wait.thread->process ? ends_.find(holder->process->number) : ends_.end();
        release(state, death != ends_.end() ? std::min(death->second, wait.end) : wait.end, true);
    }
    const bool has_waited = state.released.has_ended(wait) ||
                            (wait.kind == LockKind::write && state.released_by_reader.has_ended(wait));
    for (Observer* observer : observers_)
        observer->lock_waited(wait, has_waited ? WaitOutcome::acquired_after_another : WaitOutcome::acquired);
    if (wait.kind == LockKind::read || wait.kind >= LockKind::semaphore) [[unlikely]]
        return hold_beside_others(wait);
    if (hold.span.thread != nullptr) {
        ++hold.depth;
        return;
    }
    hold = {{wait.lock, wait.site, wait.thread, wait.end, wait.end, wait.kind}, 1};
}

/// A semaphore is held only if the same thread posts it next. Otherwise it has served as a signal.
void LockTracker::hold_beside_others(const LockSpan& wait) {
    if (wait.kind == LockKind::condition) return;
    Hold& hold = shared_holds_[{wait.lock, wait.thread->number}];
    if (hold.depth == 0 || wait.kind == LockKind::semaphore)
        hold = {{wait.lock, wait.site, wait.thread, wait.end, wait.end, wait.kind}};
    ++hold.depth;
}

void LockTracker::release_early(const Thread& thread, uint64_t address, int64_t time) {
    const auto number = numbers_.find({thread.process->number, address});
    if (number == numbers_.end()) return;
    State& state = states_[number->second];
    if (state.exclusive.span.thread == &thread) return release(state, time, true);
    (state.lock.kind == LockKind::write ? state.released_by_reader : state.released) = {time, &thread};
    auto hold = shared_holds_.find({number->second, thread.number});
    if (hold == shared_holds_.end() || --hold.value().depth != 0) return;
    report(hold.value(), time, true);
    shared_holds_.erase(hold);
}

void LockTracker::take(const Thread& thread, Role role, LockEvent event, int64_t time) {
    Process& process = *thread.process;
    const auto [address, status, caller, detail] = event;
    if (role == Role::unlock) {
        if (status != 0) return;
        State& state = states_[number_of(process, address, LockKind::mutex)];
        if (state.exclusive.span.thread == &thread && --state.exclusive.depth == 0)
            release(state, time, true);
        return;
    }
    if (role == Role::early_unlock) return release_early(thread, address, time);
    if (role == Role::shared_lock) return share(process, address, detail);
    const auto kind =
        detail <= uint64_t(LockKind::condition) ? static_cast<LockKind>(detail) : LockKind::mutex;
    auto& [wait, awaited, cut_at] = element(waits_, thread.number);
    if (role != Role::lock_result || wait.thread == nullptr || awaited != address) {
        const LocationId site = caller == 0 ? no_location : process.addresses.id_at(caller);
        wait = {number_of(process, address, kind_of_lock(kind)), site, &thread, time, time, kind};
        awaited = address;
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

void LockTracker::finish(const Thread& thread, int64_t time) {
    LockSpan& wait = element(waits_, thread.number).span;
    if (wait.thread == nullptr) return;
    wait.end = std::max(time, wait.begin);
    for (Observer* observer : observers_) observer->lock_waited(wait, WaitOutcome::failed);
    wait.thread = nullptr;
}

void LockTracker::interrupt(const Thread& thread, int64_t time) {
    Wait& wait = element(waits_, thread.number);
    wait.span.thread = nullptr;
    wait.cut_at = time;
}

void LockTracker::note_end(const Process& process, int64_t time) {
    if (process.has_ended) {
        ends_[process.number] = time;
    } else {
        ends_.erase(process.number);
    }
}

void LockTracker::finish() {
    for (auto& [wait, address, cut_at] : waits_) {
        if (wait.thread == nullptr) continue;
        wait.end = std::max(wait.thread->process->end, wait.begin);
        for (Observer* observer : observers_) observer->lock_waited(wait, WaitOutcome::unfinished);
    }
    std::vector<Hold> readers;
    for (const auto& [key, hold] : shared_holds_) {
        if (hold.span.kind == LockKind::read) readers.push_back(hold);
    }
    std::ranges::sort(readers, {},
                      [](const Hold& hold) { return std::pair(hold.span.begin, hold.span.lock); });
    for (Hold& hold : readers) report(hold, hold.span.thread->process->end, false);
    for (State& state : states_) {
        if (const Thread* holder = state.exclusive.span.thread) release(state, holder->process->end, false);
    }
}

}  // namespace furrow::analysis
