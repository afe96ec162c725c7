#include "analysis/timeline/nesting.hpp"

namespace furrow::analysis {
namespace {

constexpr uint64_t a_call = 0;
/// In a stack, in place of a range that has ended before what is above it.
constexpr uint64_t gone = UINT64_MAX;
constexpr size_t max_ids = 1 << 16;

void pop(std::vector<uint64_t>& stack) {
    stack.pop_back();
    while (!stack.empty() && stack.back() == gone) stack.pop_back();
}

}  // namespace

bool NestingSurvey::nests(const Range& range) const {
    return !range.crosses_threads && !overlapping_ids_.contains(range.id) &&
           (range.name >= overlapping_names_.size() || overlapping_names_[range.name] == 0);
}

void NestingSurvey::call_began(const Thread& thread, const Call&) {
    element(stacks_, thread.number).push_back(a_call);
}

void NestingSurvey::call_ended(const Thread& thread, const Call&, int64_t) {
    std::vector<uint64_t>& stack = stacks_[thread.number];
    for (; stack.back() != a_call; stack.pop_back()) places_.erase(stack.back());
    pop(stack);
}

void NestingSurvey::range_began(const Range& range, const ctf::Event&) {
    if (!nests(range)) return;
    std::vector<uint64_t>& stack = element(stacks_, range.thread->number);
    places_[range.id] = stack.size();
    stack.push_back(range.id);
}

void NestingSurvey::range_ended(const Range& range, int64_t, const ctf::Event* event) {
    if (const auto place = places_.extract(range.id)) {
        std::vector<uint64_t>& stack = stacks_[range.thread->number];
        if (place.mapped() + 1 == stack.size()) return pop(stack);
        stack[place.mapped()] = gone;
    }
    if (!nests(range)) return;
    if (event == nullptr && overlapping_ids_.size() < max_ids)
        overlapping_ids_.insert(range.id);
    else
        element(overlapping_names_, range.name) = 1;
}

}  // namespace furrow::analysis
