#pragma once

#include "analysis/profiles/causes.hpp"

namespace furrow::analysis {

/// The time of a profile by stack, on the processor or off it, for flame graphs and exports.
class WeightedStacks {
public:
    struct Entry {
        /// Innermost first. Off the processor, the first says what the thread waited for, such as
        /// "[sleeping]".
        symbols::Frames frames;
        uint64_t count = 0;
        uint64_t time = 0;
    };
    /// A sample has no length.
    struct Piece {
        size_t entry;
        ctf::TimeRange time;
        uint64_t weight;
    };

    explicit WeightedStacks(CauseFinder& finder) : finder_(finder) {}

    /// Both add what is within `time`, and tell `note` of each piece.
    void add_samples(const ThreadHistory& history, ctf::TimeRange time,
                     const std::function<void(const Piece&)>& note = {});
    void add_off_cpu(const ThreadHistory& history, ctf::TimeRange time,
                     const std::function<void(const Piece&)>& note = {});

    const std::vector<Entry>& entries() const { return entries_; }

private:
    void add(StackNumber stack, const symbols::Frame* activity, Piece piece,
             const std::function<void(const Piece&)>& note);

    CauseFinder& finder_;
    std::map<std::string, symbols::Frame> activities_;
    std::map<std::pair<StackNumber, const symbols::Frame*>, size_t> numbers_;
    std::vector<Entry> entries_;
};

}  // namespace furrow::analysis
