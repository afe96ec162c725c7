#include "analysis/trackers/gate.hpp"

#include <algorithm>
#include <set>

namespace furrow::analysis {

/// A null `topic` is for all observers.
template <typename Method, typename... Arguments>
void Gate::tell(bool Topics::*topic, Method method, const Arguments&... arguments) const {
    for (const auto& [observer, topics] : observers_) {
        if (topic == nullptr || topics.*topic) (observer->*method)(arguments...);
    }
}

Gate::Gate(Settings settings, const Observers& observers)
    : selection_(settings.selection),
      chosen_by_end_(settings.chosen_by_end),
      window_(settings.window),
      selector_(settings.events) {
    for (Observer* observer : observers) {
        const Topics own = observers_.emplace_back(observer, observer->topics()).second;
        for (const auto topic : {&Topics::calls, &Topics::ranges, &Topics::locks, &Topics::heap,
                                 &Topics::events, &Topics::histories})
            topics_.*topic |= own.*topic;
    }
}

bool Gate::has(const Thread& thread) {
    std::optional<bool>& is_chosen = element(threads_, thread.number).is_chosen;
    if (!is_chosen) is_chosen = selection_.threads.has(thread);
    return *is_chosen;
}

/// Mapped and resident memory belong to no thread or event.
bool Gate::has_memory_of(const Process& process) const {
    return !selection_.chooses_events() && selection_.threads.threads.empty() &&
           selection_.threads.has(process);
}

bool Gate::choose(const Thread& thread, const ctf::Event& event, Role role) {
    is_event_chosen_ = has(thread) && selector_.accepts(event);
    if (role == Role::lock_request || role == Role::lock_attempt)
        threads_[thread.number].is_request_chosen = is_event_chosen_;
    if (role == Role::lock_result) threads_[thread.number].is_request_chosen |= is_event_chosen_;
    return is_event_chosen_;
}

void Gate::open(HeapTracker& heap, const std::deque<Thread>& threads) {
    is_open_ = true;
    open_slices(threads);
    heap.forget_ended_processes();
    std::vector<uint64_t> live_bytes;
    heap.for_each_live_block([&](const Block& block) {
        const Thread& thread = threads[block.thread];
        tell(&Topics::heap, &Observer::block_was_live, thread, block, window_.begin,
             element(live_bytes, thread.process->number) += block.size);
    });
    for (const auto& [key, mapped] : std::exchange(mapped_, {})) {
        if (mapped.second != 0) mapping_changed(*mapped.first, key.second, mapped.second, window_.begin);
    }
    for (const Resident& each : resident_) {
        if (each.process != nullptr) resident_memory_sampled(*each.process, each.bytes, 0, window_.begin);
    }
}

/// In the order in which they began, so that they nest as they did.
void Gate::open_slices(const std::deque<Thread>& threads) {
    std::map<uint64_t, std::function<void()>> begins;
    for (size_t number = 0; number < threads_.size(); ++number) {
        for (const OpenCall& open : threads_[number].calls)
            begins[open.sequence] = [&, number] {
                tell(&Topics::calls, &Observer::call_began, threads[number], clipped(open.call));
            };
    }
    for (const OpenRange& open : ranges_)
        begins[open.sequence] = [&] {
            tell(&Topics::ranges, &Observer::range_began, open.range, open.event.get());
        };
    begins.erase(0);
    for (const auto& [sequence, begin] : begins) begin();
}

int64_t Gate::end_of(const Thread& thread, int64_t end) const {
    return extends_to_end_ && !thread.process->has_ended ? window_.end : end;
}

void Gate::process_described(const Process& process) { tell(nullptr, &Observer::process_described, process); }

void Gate::thread_described(const Thread& thread) { tell(nullptr, &Observer::thread_described, thread); }

void Gate::process_ended(const Process& process, int64_t time) {
    if (is_open_) tell(nullptr, &Observer::process_ended, process, time);
}

Call Gate::clipped(Call call) const {
    call.earlier_time += elapsed(call.begin, window_.begin);
    call.begin = std::max(call.begin, window_.begin);
    return call;
}

void Gate::call_began(const Thread& thread, const Call& call) {
    element(threads_, thread.number).calls.push_back({call, is_event_chosen_ ? ++sequence_ : 0});
    if (shows_event()) tell(&Topics::calls, &Observer::call_began, thread, clipped(call));
}

void Gate::call_was_open(const Thread& thread, const Call& call) {
    element(threads_, thread.number).calls.push_back({call, is_event_chosen_ ? ++sequence_ : 0});
    if (shows_event()) tell(&Topics::calls, &Observer::call_was_open, thread, clipped(call));
}

void Gate::call_ended(const Thread& thread, const Call& call, int64_t end) {
    std::vector<OpenCall>& calls = threads_[thread.number].calls;
    const bool is_chosen = calls.back().sequence != 0;
    calls.pop_back();
    if (!is_chosen || !is_open_) return;
    end = end_of(thread, end);
    Call part = clipped(call);
    // Its end was reported late, and it was not open in the window after all.
    part.is_inherited |= end < window_.begin;
    part.left_out = std::min(part.left_out, elapsed(part.begin, end));
    tell(&Topics::calls, &Observer::call_ended, thread, part, std::max(end, part.begin));
}

void Gate::call_detailed(const Thread& thread, const ctf::Event& event, Role role) {
    const std::vector<OpenCall>& calls = element(threads_, thread.number).calls;
    if (is_open_ && !calls.empty() && calls.back().sequence != 0)
        tell(&Topics::events, &Observer::call_detailed, thread, event, role);
}

void Gate::range_began(const Range& range, const ctf::Event& event) {
    OpenRange& open = element(ranges_, range.slot);
    const bool goes_by_end = range.id < chosen_by_end_.size() && chosen_by_end_[range.id];
    if (!is_event_chosen_ && !(goes_by_end && has(*range.thread))) return;
    open.sequence = ++sequence_;
    if (is_open_) return tell(&Topics::ranges, &Observer::range_began, range, event);
    open.range = range;
    open.event.assign(event);
}

void Gate::range_ended(const Range& range, int64_t end, const ctf::Event* event) {
    if (std::exchange(ranges_[range.slot].sequence, 0) != 0 && is_open_)
        tell(&Topics::ranges, &Observer::range_ended, range, std::max(end, window_.begin), event);
}

void Gate::range_was_open(const Range& range, int64_t end, const ctf::Event& event) {
    if (shows_event()) tell(&Topics::ranges, &Observer::range_was_open, range, end, event);
}

std::optional<LockSpan> Gate::clipped(LockSpan span) const {
    span.begin = std::max(span.begin, window_.begin);
    span.end = end_of(*span.thread, span.end);
    return is_open_ && span.end >= window_.begin ? std::optional(span) : std::nullopt;
}

void Gate::lock_waited(const LockSpan& wait, WaitOutcome outcome) {
    const bool is_chosen = element(threads_, wait.thread->number).is_request_chosen;
    if (outcome <= WaitOutcome::acquired_after_another)
        acquisitions_[{wait.lock, wait.thread->number}] = is_chosen;
    if (const std::optional<LockSpan> part = clipped(wait); part && is_chosen)
        tell(&Topics::locks, &Observer::lock_waited, *part, outcome);
}

void Gate::lock_held(const LockSpan& hold, bool is_finished) {
    const auto acquisition = acquisitions_.find({hold.lock, hold.thread->number});
    const bool is_chosen = acquisition != acquisitions_.end()
                               ? acquisition->second
                               : !selection_.chooses_events() && has(*hold.thread);
    if (const std::optional<LockSpan> part = clipped(hold); part && is_chosen)
        tell(&Topics::locks, &Observer::lock_held, *part, is_finished);
}

// The heap's tracker gets only the allocations that are chosen.

void Gate::block_allocated(const Thread& thread, const Block& block, int64_t time, uint64_t live_bytes) {
    if (is_open_) tell(&Topics::heap, &Observer::block_allocated, thread, block, time, live_bytes);
}

void Gate::block_freed(const Thread& thread, const Block& block, int64_t time, uint64_t live_bytes) {
    if (is_open_) tell(&Topics::heap, &Observer::block_freed, thread, block, time, live_bytes);
}

void Gate::mapping_changed(const Process& process, StackNumber stack, int64_t bytes, int64_t time) {
    if (!has_memory_of(process)) return;
    if (is_open_) return tell(&Topics::heap, &Observer::mapping_changed, process, stack, bytes, time);
    auto& mapped = mapped_[{process.number, stack}];
    mapped = {&process, mapped.second + bytes};
}

void Gate::resident_memory_sampled(const Process& process, uint64_t bytes, uint64_t peak_bytes,
                                   int64_t time) {
    if (!has_memory_of(process)) return;
    if (!is_open_) {
        element(resident_, process.number) = {&process, bytes, peak_bytes};
        return;
    }
    const bool is_new_peak = peak_bytes > element(resident_, process.number).peak_bytes;
    tell(&Topics::heap, &Observer::resident_memory_sampled, process, bytes, is_new_peak ? peak_bytes : bytes,
         time);
}

void Gate::event_met(const Thread& thread, const ctf::Event& event, int64_t time) {
    if (shows_event()) tell(&Topics::events, &Observer::event_met, thread, event, time);
}

void Gate::instant(const Thread& thread, const ctf::Event& event, int64_t time) {
    if (shows_event()) tell(&Topics::events, &Observer::instant, thread, event, time);
}

void Gate::counter_changed(const Thread& thread, const ctf::Event& event, int64_t time, double value) {
    if (shows_event()) tell(&Topics::events, &Observer::counter_changed, thread, event, time, value);
}

void Gate::events_lost(const ctf::Notice& loss) {
    if (loss.end == ctf::no_time || loss.end >= window_.begin) tell(nullptr, &Observer::events_lost, loss);
}

bool EndSurvey::is_needed(const std::vector<const ctf::EventLayout*>& classes, const Vocabulary& vocabulary) {
    std::set<uint32_t> without_begins, with_ends;
    for (const ctf::EventLayout* layout : classes) {
        const Binding& binding = vocabulary[*layout];
        if (binding.role == Role::pair_begin && !selector_.may_accept(*layout))
            without_begins.insert(binding.pair);
        if (binding.role == Role::pair_end && selector_.may_accept(*layout)) with_ends.insert(binding.pair);
    }
    return std::ranges::any_of(with_ends, [&](uint32_t pair) { return without_begins.contains(pair); });
}

void EndSurvey::range_began(const Range& range, const ctf::Event& event) {
    const ctf::EventLayout& layout = *event.layout;
    element(goes_by_end_, range.slot) =
        may_accept_.get(layout, [&] { return selector_.may_accept(layout); }) ? 0 : 1;
}

void EndSurvey::range_ended(const Range& range, int64_t /*end*/, const ctf::Event* event) {
    if (event == nullptr || goes_by_end_[range.slot] == 0 || !selector_.accepts(*event)) return;
    chosen_.resize(std::max<size_t>(chosen_.size(), range.id + 1));
    chosen_[range.id] = true;
}

}  // namespace furrow::analysis
