#include "analysis/timeline/nesting.hpp"

namespace furrow::analysis {
namespace {

constexpr uint64_t a_call = 0;
/// In a stack, in place of a range that has ended before what is above it.
constexpr uint64_t gone = UINT64_MAX;
constexpr size_t max_ids = 1 << 16;

}  // namespace

void NestingSurvey::ThreadState::pop() {
    stack.pop_back();
    while (!stack.empty() && stack.back() == gone) stack.pop_back();
    if (older_entries) older_entries = std::min(*older_entries, stack.size());
}

bool NestingSurvey::nests(uint64_t id, uint32_t name) const {
    return !overlapping_ids_.contains(id) &&
           (name >= overlapping_names_.size() || overlapping_names_[name] == 0);
}

void NestingSurvey::call_began(const Thread& thread, const Call&) {
    ThreadState& state = element(threads_, thread.number);
    state.note_call_event();
    state.stack.push_back(a_call);
}

void NestingSurvey::call_was_open(const Thread& thread, const Call&) {
    ThreadState& state = element(threads_, thread.number);
    state.note_call_event();
    for (const uint32_t name : std::exchange(state.ended_older_names, {}))
        element(overlapping_names_, name) = 1;
    // call_ended() follows at once, and takes off the ranges above the call.
    state.stack.insert(state.stack.begin() + static_cast<ptrdiff_t>(*state.older_entries), a_call);
}

void NestingSurvey::call_ended(const Thread& thread, const Call&, int64_t) {
    ThreadState& state = threads_[thread.number];
    for (; state.stack.back() != a_call; state.stack.pop_back()) places_.erase(state.stack.back());
    state.pop();
}

void NestingSurvey::range_began(const Range& range, const ctf::Event&) {
    if (range.crosses_threads || !nests(range.id, range.name)) return;
    std::vector<uint64_t>& stack = element(threads_, range.thread->number).stack;
    places_[range.id] = stack.size();
    stack.push_back(range.id);
}

void NestingSurvey::range_ended(const Range& range, int64_t end, const ctf::Event* event) {
    if (const auto place = places_.extract(range.id)) {
        ThreadState& state = threads_[range.thread->number];
        const bool is_on_top = place.mapped() + 1 == state.stack.size();
        // A range that a gap has cut off ends in the past, to which its thread's track cannot go back.
        const bool ends_here = event != nullptr ? current_ == range.thread : end >= range.thread->end;
        if (is_on_top && ends_here) {
            if (place.mapped() < state.older_entries.value_or(0))
                state.ended_older_names.push_back(range.name);
            return state.pop();
        }
        state.stack[place.mapped()] = gone;
        if (is_on_top) state.pop();
    }
    if (range.crosses_threads || !nests(range.id, range.name)) return;
    if (event == nullptr && overlapping_ids_.size() < max_ids)
        overlapping_ids_.insert(range.id);
    else
        element(overlapping_names_, range.name) = 1;
}

}  // namespace furrow::analysis
