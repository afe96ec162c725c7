#include "analysis/dispatcher.hpp"

namespace furrow::analysis {
namespace {

/// In events.
constexpr uint32_t progress_interval = 1 << 18;
/// In facts: about as long as memory takes to answer.
constexpr size_t prefetch_distance = 12;

bool is_about_heap(Meaning meaning) { return meaning >= Meaning::allocation && meaning <= Meaning::release; }

}  // namespace

Dispatcher::Dispatcher(Parts parts)
    : parts_(std::move(parts)), queue_([this](std::span<const Fact> facts) { track(facts); }) {}

[[gnu::always_inline]] inline void Dispatcher::track(const Fact& fact) const {
    const auto& words = fact.words;
    if (fact.meaning == Meaning::function_entry)
        return parts_.calls->enter(*fact.thread, words[0], words[1], fact.time);
    if (fact.meaning == Meaning::function_exit)
        return parts_.calls->leave(*fact.thread, words[0], words[1], fact.time);
    if (is_about_heap(fact.meaning)) return parts_.heap->take(fact);
    parts_.locks->take(*fact.thread, fact.meaning, words[0], words[1], words[2], fact.time);
}

void Dispatcher::track(std::span<const Fact> facts) const {
    for (size_t index = 0; index < facts.size(); ++index) {
        if (index + 2 * prefetch_distance < facts.size()) {
            __builtin_prefetch(&facts[index + 2 * prefetch_distance]);
            if (const Fact& later = facts[index + prefetch_distance];
                parts_.heap != nullptr && is_about_heap(later.meaning))
                parts_.heap->prefetch(later);
        }
        track(facts[index]);
    }
}

template <typename Fill>
[[gnu::always_inline]] inline void Dispatcher::pass_on(const Thread& thread, Meaning meaning, int64_t time,
                                                       const Fill& fill) {
    Fact own;
    Fact& fact = parts_.overlaps ? queue_.add() : own;
    // The other thread has read this memory last.
    __builtin_prefetch(
        reinterpret_cast<const char*>(reinterpret_cast<uintptr_t>(&fact) + prefetch_distance * sizeof fact),
        1);
    fact.thread = &thread;
    fact.time = time;
    fact.meaning = meaning;
    fill(fact);
    if (!parts_.overlaps) track(std::span(&fact, 1));
}

void Dispatcher::take(const ctf::Event& event) {
    if (++count_ % progress_interval == 0) [[unlikely]]
        parts_.note_progress();
    const Reading& reading = parts_.vocabulary[*event.layout];
    const Meaning meaning = reading.meaning;
    const int64_t time = event.time == ctf::no_time ? parts_.begin : event.time;
    const Thread& thread = parts_.processes.take(event, reading, time);
    const auto read_operands = [&](Fact & fact) __attribute__((always_inline)) {
        fact.words[0] = reading.fields[0].read(event);
        fact.words[1] = reading.fields[1].read(event);
    };
    for (Observer* observer : parts_.listeners) observer->event_met(thread, event, time);
    switch (meaning) {
        case Meaning::function_entry:
        case Meaning::function_exit:
            if (parts_.calls != nullptr) pass_on(thread, meaning, time, read_operands);
            break;
        case Meaning::allocation:
        case Meaning::reallocation:
        case Meaning::release:
            if (parts_.heap == nullptr) break;
            if (HeapTracker::has_stack(event, reading) && !parts_.heap->knows_stack(event, reading))
                [[unlikely]] {
                drain();
                parts_.heap->define_stack(event, reading);
            }
            pass_on(thread, meaning, time, [&](Fact& fact) { HeapTracker::read(event, reading, fact); });
            break;
        case Meaning::lock_request:
        case Meaning::lock_result:
        case Meaning::lock_attempt:
        case Meaning::unlock:
            if (parts_.locks == nullptr) break;
            if (lock_sites_.is_new(event, reading)) [[unlikely]] {
                drain();
                lock_sites_.learn(*thread.process, event, reading);
            }
            pass_on(thread, meaning, time, [&](Fact& fact) {
                read_operands(fact);
                fact.words[2] = lock_sites_.site_of(event, reading);
            });
            break;
        case Meaning::pair_begin:
        case Meaning::range_push:
        case Meaning::range_start:
            if (parts_.ranges != nullptr) parts_.ranges->begin(thread, event, reading, time);
            break;
        case Meaning::counter:
            for (Observer* observer : parts_.listeners)
                observer->counter_changed(thread, event, time,
                                          read_quantity(event.field(*reading.fields[0])));
            break;
        case Meaning::pair_end:
        case Meaning::range_pop:
        case Meaning::range_stop:
            if (parts_.ranges == nullptr || parts_.ranges->end(thread, event, reading, time)) break;
            [[fallthrough]];
        case Meaning::other:
            for (Observer* observer : parts_.listeners) observer->instant(thread, event, time);
            break;
        default: break;
    }
}

}  // namespace furrow::analysis
