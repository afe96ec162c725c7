#include "analysis/profiles/weighted_stacks.hpp"

namespace furrow::analysis {

void WeightedStacks::add(StackNumber stack, const symbols::Frame* activity, Piece piece,
                         const std::function<void(const Piece&)>& note) {
    static const symbols::Frame no_stack{.function = "(no stack)"};
    const auto [number, is_new] = numbers_.try_emplace({stack, activity}, entries_.size());
    if (is_new) {
        symbols::Frames frames = finder_.frames_of(stack);
        if (frames.empty()) frames.push_back(&no_stack);
        if (activity != nullptr) frames.insert(frames.begin(), activity);
        entries_.push_back({std::move(frames)});
    }
    Entry& entry = entries_[piece.entry = number->second];
    ++entry.count;
    entry.time += piece.weight;
    if (note) note(piece);
}

void WeightedStacks::add_samples(const ThreadHistory& history, ctf::TimeRange time,
                                 const std::function<void(const Piece&)>& note) {
    for (const StackSample& sample : history.samples) {
        if (sample.is_chosen && time.contains(sample.time))
            add(sample.stack, nullptr, {0, {sample.time, sample.time}, sample.weight}, note);
    }
}

void WeightedStacks::add_off_cpu(const ThreadHistory& history, ctf::TimeRange time,
                                 const std::function<void(const Piece&)>& note) {
    for (const StateSpan& span : history.spans_in(time)) {
        if (span.state == ThreadState::running || !history.is_chosen) continue;
        const auto [activity, is_new] = activities_.try_emplace(finder_.activity_of(history, span));
        if (is_new) activity->second.function = "[" + activity->first + "]";
        add(CauseFinder::stack_during(history, span, time), &activity->second,
            {0, {std::max(span.begin, time.begin), std::min(span.end, time.end)}, span.time_in(time)}, note);
    }
}

}  // namespace furrow::analysis
