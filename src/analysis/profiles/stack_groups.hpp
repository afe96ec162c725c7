#pragma once

#include <array>
#include <map>
#include <span>

#include "analysis/model/processes.hpp"
#include "shm/heap_values.hpp"
#include "symbols/frame.hpp"

namespace furrow::analysis {

struct Amount {
    uint64_t bytes = 0;
    uint64_t blocks = 0;

    Amount& operator+=(Amount more) { return *this = {bytes + more.bytes, blocks + more.blocks}; }
    Amount& operator-=(Amount less) { return *this = {bytes - less.bytes, blocks - less.blocks}; }
};

/// In the order of shm::Verdict.
using ByVerdict = std::array<Amount, shm::verdict_count>;

/// Blocks that were allocated with one stack.
struct StackGroup {
    uint64_t bytes = 0;
    uint64_t blocks = 0;
    /// Innermost first, from the user's own line on, if there is one.
    symbols::Frames stack = {};
    /// The frames of libraries that come before those, as far as all of the blocks share them.
    symbols::Frames library_frames = {};
    /// A language's library keeps them on purpose, as the C library does the buffer of stdout.
    bool is_runtime = false;
    /// In the order of their numbers. Set only for leaks.
    std::vector<const Process*> processes = {};
    /// How many groups merge_alike() has joined in this one. `stack` is then the largest one's.
    uint64_t stack_count = 1;
    /// Set only for leaks.
    ByVerdict by_verdict = {};
    /// The indirectly lost blocks, of whatever stack, that its lost ones lead to.
    Amount held = {};

    /// The gravest that any of its blocks has.
    shm::Verdict verdict() const;
    /// What it accounts for: if it has lost blocks, those and what they hold.
    uint64_t bytes_with_held() const;
    /// All but the frames and `stack_count`.
    void add_figures(const StackGroup& other);
};

/// Sums blocks by the user's part of their stacks and by the library's function that it has called. What that
/// function does inside makes no difference to whoever has to free the blocks.
class StackGroups {
public:
    /// `frames` are a whole stack, innermost first. Returns the index of their group.
    size_t add(const symbols::Frames& frames, uint64_t bytes, uint64_t blocks) {
        return add(frames, {.bytes = bytes, .blocks = blocks});
    }
    /// `part` has figures, and no frames yet.
    size_t add(const symbols::Frames& frames, StackGroup part);
    /// In the order in which they were first added to.
    std::vector<StackGroup> take() &&;

private:
    std::map<std::tuple<symbols::Frames, std::string, bool>, size_t> numbers_;
    std::vector<StackGroup> groups_;
};

/// What a row of a table shows of a group, besides its first frame.
struct ShownFrames {
    /// How many of callers_in().
    size_t callers = 0;
    bool has_lines_of_callers = false;
    bool has_library_function = false;
};

constexpr ShownFrames shown_of_leak{5, true, true};
constexpr ShownFrames shown_of_peak_holder{1, false, false};

/// The texts of a group's row.
std::vector<std::string> appearance_of(const StackGroup& group, ShownFrames shown);

/// Joins the groups whose rows would look the same. `groups` are largest first, and so is the result.
std::vector<StackGroup> merge_alike(std::span<const StackGroup> groups, ShownFrames shown);

}  // namespace furrow::analysis
