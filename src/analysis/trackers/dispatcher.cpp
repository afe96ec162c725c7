#include "analysis/trackers/dispatcher.hpp"

namespace furrow::analysis {
namespace {

/// In events.
constexpr uint32_t progress_interval = 1 << 18;
/// In events. Tracking this many takes about as long as a cache miss.
constexpr size_t prefetch_distance = 12;

bool is_about_heap(Role role) { return role >= Role::allocation && role <= Role::release; }

}  // namespace

Dispatcher::Dispatcher(Parts parts)
    : parts_(std::move(parts)), queue_([this](std::span<const std::byte> bytes) {
          track({reinterpret_cast<const TypedEvent*>(bytes.data()), bytes.size() / sizeof(TypedEvent)});
      }) {}

[[gnu::always_inline]] inline void Dispatcher::track(const TypedEvent& typed) const {
    if (typed.role == Role::function_entry)
        return parts_.calls->enter(*typed.thread, typed.call.function, typed.call.call_site, typed.time);
    if (typed.role == Role::function_exit)
        return parts_.calls->leave(*typed.thread, typed.call.function, typed.call.call_site, typed.time);
    if (is_about_heap(typed.role)) return parts_.heap->take(typed);
    if (typed.role < Role::lock_request || typed.role > Role::shared_lock) [[unlikely]]
        return track_rare(typed);
    parts_.locks->take(*typed.thread, typed.role, typed.lock, typed.time);
}

bool Dispatcher::keeps_thread_busy() const {
    const Vocabulary& vocabulary = parts_.vocabulary;
    return parts_.is_pipelined && ((parts_.calls != nullptr && vocabulary.has(Role::function_entry)) ||
                                   (parts_.locks != nullptr && vocabulary.has(Role::lock_result)) ||
                                   (parts_.heap != nullptr && vocabulary.has(Role::allocation)));
}

void Dispatcher::track_rare(const TypedEvent& typed) const {
    const Thread& thread = *typed.thread;
    if (typed.role == Role::resumption && parts_.locks != nullptr)
        parts_.locks->interrupt(thread, typed.time - static_cast<int64_t>(typed.nanoseconds));
    if (parts_.calls == nullptr) return;
    if (typed.role == Role::call_cut_short) return parts_.calls->note_cut(thread, typed.call.function);
    if (typed.role == Role::stack_suspended) return parts_.calls->suspend(thread, typed.stack, typed.time);
    if (typed.role == Role::stack_resumed) return parts_.calls->resume(thread, typed.stack, typed.time);
    parts_.calls->leave_out(thread, typed.nanoseconds);
}

void Dispatcher::track(std::span<const TypedEvent> events) const {
    for (size_t index = 0; index < events.size(); ++index) {
        if (index + 2 * prefetch_distance < events.size()) {
            __builtin_prefetch(&events[index + 2 * prefetch_distance]);
            if (const TypedEvent& later = events[index + prefetch_distance];
                parts_.heap != nullptr && is_about_heap(later.role))
                parts_.heap->prefetch(later);
        }
        track(events[index]);
    }
}

template <typename Fill>
[[gnu::always_inline]] inline void Dispatcher::pass_on(const Thread& thread, Role role, int64_t time,
                                                       const Fill& fill) {
    TypedEvent own;
    TypedEvent& typed = parts_.is_pipelined ? *new (queue_.add(sizeof own)) TypedEvent : own;
    typed.thread = &thread;
    typed.time = time;
    typed.role = role;
    fill(typed);
    if (!parts_.is_pipelined) track(std::span(&typed, 1));
}

[[gnu::noinline]] void Dispatcher::take_rare(const Thread& thread, const ctf::Event& event,
                                             const Binding& binding, int64_t time) {
    const Role role = binding.role;
    if (is_of_profile(role)) {
        if (parts_.histories != nullptr) parts_.histories->take(thread, event, binding, time, is_chosen_);
    } else if (role == Role::call_arguments || role == Role::call_result) {
        if (role == Role::call_arguments && was_replayed()) return;
        for (Observer* observer : parts_.listeners) observer->call_detailed(thread, event, role);
    } else if (role == Role::call_cut_short) {
        pass_on(thread, role, time, [&](TypedEvent& typed) {
            typed.call = {binding.address.read(event), 0};
        });
    } else if (role == Role::collector_wait) {
        collector_wait_ += binding.duration.read(event);
        if (parts_.ranges != nullptr)
            parts_.ranges->note_collector_wait(thread, binding.duration.read(event), time);
        pass_on(thread, role, time,
                [&](TypedEvent& typed) { typed.nanoseconds = binding.duration.read(event); });
    } else if (role == Role::stack_suspended || role == Role::stack_resumed) {
        pass_on(thread, role, time, [&](TypedEvent& typed) { typed.stack = binding.address.read(event); });
    } else if (role == Role::resumption) {
        element(resumptions_, thread.process->number) = time;
        watches_gaps_ = true;
        if (parts_.ranges != nullptr) parts_.ranges->note_resumption(*thread.process, time);
    } else if (role >= Role::mapping && role <= Role::break_moved && parts_.heap != nullptr) {
        StackNumber stack = 0;
        if (binding.stack_id != nullptr) {
            drain();
            stack = parts_.heap->stack_of(*thread.process, event, binding);
        }
        parts_.mappings.take(*thread.process, event, binding, stack, time);
    } else if (role >= Role::leak_check_start && role <= Role::leak_check_end) {
        if (parts_.heap != nullptr) parts_.heap->checks().take(*thread.process, event, binding, time);
    } else if (role == Role::resident_memory) {
        for (Observer* observer : parts_.heap_observers)
            observer->resident_memory_sampled(*thread.process, binding.size.read(event),
                                              binding.peak_size.read(event), time);
    } else if ((role == Role::scope_numbered || role == Role::scope_ending) && parts_.ranges != nullptr) {
        const auto tid = static_cast<uint32_t>(binding.owner.read(event));
        const auto number = static_cast<uint32_t>(binding.key.read(event));
        if (role == Role::scope_numbered) return parts_.ranges->number_begin(thread, tid, number);
        // Without the kernel's ids of threads, the one that began it cannot be found.
        const bool has_ids =
            binding.tid != nullptr && static_cast<const ctf::Node*>(binding.tid)->name != "pthread_id";
        const Thread* owner = tid == 0  ? nullptr
                              : has_ids ? parts_.processes.find(*thread.process, tid)
                                        : &thread;
        parts_.ranges->identify_end(thread, owner, tid, number, binding.count.read(event));
    }
}

/// Tells the trackers if the thread has lost events since its last one. Whatever it seems to do all that
/// time, it did not.
[[gnu::noinline]] void Dispatcher::look_for_gap(const Thread& thread, const ctf::Event& event, int64_t time) {
    const size_t former = std::exchange(element(latest_streams_, thread.number), event.stream->number);
    if (thread.events == 1 || thread.previous >= time) return;
    const ctf::TimeRange silence{thread.previous, time};
    const bool has_paused = element(resumptions_, thread.process->number) > silence.begin;
    if (has_paused || parts_.coverage.first_gap(former, silence) ||
        parts_.coverage.first_gap(event.stream->number, silence))
        pass_on(thread, Role::resumption, time,
                [&](TypedEvent& typed) { typed.nanoseconds = elapsed(silence.begin, time); });
}

[[gnu::noinline]] Thread& Dispatcher::take_through_gate(const ctf::Event& event, const Binding& binding,
                                                        int64_t time) {
    Gate& gate = *parts_.gate;
    gate.advance(time, parts_.any_heap, parts_.processes.threads());
    Thread& thread = parts_.processes.take(event, binding, time);
    is_chosen_ = gate.choose(thread, event, binding.role);
    const bool is_selected = is_chosen_ && gate.is_open();
    thread.unselected_events += is_selected ? 0 : 1;
    if (parts_.ranges != nullptr) parts_.ranges->count_faults(is_selected);
    return thread;
}

/// Takes a late entry, or the arguments after one, as if it had been written at `begin`. The event itself is
/// counted and listed in its own place.
void Dispatcher::begin_late_call(const ctf::Event& event, const Binding& binding, int64_t begin) {
    begin = std::max(begin, parts_.begin);
    if (parts_.gate != nullptr) parts_.gate->advance(begin, parts_.any_heap, parts_.processes.threads());
    Thread& thread = parts_.processes.take(event, binding, begin);
    thread.end = std::max(thread.end, thread.previous);
    ++thread.unselected_events;
    if (parts_.gate != nullptr) parts_.gate->choose(thread, event, binding.role);
    if (watches_gaps_) look_for_gap(thread, event, begin);
    if (binding.role == Role::call_arguments) {
        for (Observer* observer : parts_.listeners) observer->call_detailed(thread, event, binding.role);
        return;
    }
    has_met_late_entry_ = true;
    if (parts_.calls == nullptr) return;
    pass_on(thread, Role::function_entry, begin, [&](TypedEvent& typed) {
        typed.call = {binding.address.read(event), binding.call_site.read(event)};
    });
}

[[gnu::noinline]] void Dispatcher::take_late_entry(const ctf::Event& event, const Binding& binding,
                                                   int64_t time) {
    if (!was_replayed()) begin_late_call(event, binding, begin_of_late_call(event, binding, time));
}

[[gnu::noinline]] void Dispatcher::catch_up(int64_t time) {
    parts_.replay->advance(time, [&](const ctf::Event& event, int64_t begin) {
        begin_late_call(event, parts_.vocabulary[*event.layout], begin);
    });
}

void Dispatcher::take(const ctf::Event& event) {
    if (++count_ % progress_interval == 0) [[unlikely]]
        parts_.note_progress();
    if (!repeats_.empty() && repeats_[event.stream->number] != 0) [[unlikely]] {
        --repeats_[event.stream->number];
        return;
    }
    const Binding& binding = parts_.vocabulary[*event.layout];
    const Role role = binding.role;
    const int64_t time = event.time == ctf::no_time ? parts_.begin : event.time;
    if (parts_.replay != nullptr) [[unlikely]]
        catch_up(time);
    const bool is_late = binding.is_late_entry();
    if (is_late) [[unlikely]]
        take_late_entry(event, binding, time);
    const Thread& thread = parts_.gate == nullptr ? parts_.processes.take(event, binding, time)
                                                  : take_through_gate(event, binding, time);
    if (watches_gaps_ && !is_aside(role)) [[unlikely]]
        look_for_gap(thread, event, time);
    const auto read_call = [&](TypedEvent & typed) __attribute__((always_inline)) {
        typed.call = {binding.address.read(event), binding.call_site.read(event)};
    };
    for (Observer* observer : parts_.listeners) observer->event_met(thread, event, time);
    switch (role) {
        case Role::function_entry:
        case Role::function_exit:
            if (parts_.calls != nullptr && !is_late) pass_on(thread, role, time, read_call);
            break;
        case Role::allocation:
        case Role::reallocation:
        case Role::release:
            if (parts_.heap == nullptr) break;
            if (binding.has_stack(event) && !parts_.heap->knows_stack(event, binding)) [[unlikely]] {
                drain();
                parts_.heap->define_stack(event, binding);
            }
            pass_on(thread, role, time, [&](TypedEvent& typed) {
                HeapTracker::read(event, binding, typed);
                // A realloc() that is not chosen still frees the old block.
                if (!is_chosen_) [[unlikely]]
                    typed.heap.allocated = typed.heap.bytes = 0;
            });
            break;
        case Role::lock_request:
        case Role::lock_result:
        case Role::lock_attempt:
        case Role::unlock:
        case Role::early_unlock:
        case Role::shared_lock:
            if (parts_.locks == nullptr) break;
            if (lock_sites_.is_new(event, binding)) [[unlikely]] {
                drain();
                lock_sites_.learn(*thread.process, event, binding);
            }
            pass_on(thread, role, time, [&](TypedEvent& typed) {
                typed.lock = {binding.address.read(event), binding.status.read(event),
                              lock_sites_.site_of(event, binding),
                              (role == Role::shared_lock ? binding.key : binding.kind).read(event)};
            });
            break;
        case Role::pair_begin:
        case Role::range_push:
        case Role::range_start:
            if (parts_.ranges != nullptr) parts_.ranges->begin(thread, event, binding, time);
            break;
        case Role::counter:
            for (Observer* observer : parts_.listeners)
                observer->counter_changed(thread, event, time, read_quantity(event.field(*binding.value)));
            break;
        case Role::pair_end:
        case Role::range_pop:
        case Role::range_stop:
            if (parts_.ranges == nullptr || parts_.ranges->end(thread, event, binding, time)) break;
            [[fallthrough]];
        case Role::other:
            for (Observer* observer : parts_.listeners) observer->instant(thread, event, time);
            break;
        default: take_rare(thread, event, binding, time); break;
    }
}

}  // namespace furrow::analysis
