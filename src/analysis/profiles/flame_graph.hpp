#pragma once

#include <unordered_map>

#include "analysis/profiles/report.hpp"

namespace furrow::analysis {

enum class HeapWeight : uint8_t { allocated_bytes, allocations, leaked_bytes };

/// Sums up the heap by stack.
class HeapStacks final : public Observer {
public:
    /// By HeapWeight.
    using Sums = std::array<uint64_t, 3>;

    /// By stack.
    const std::vector<Sums>& sums() const { return sums_; }

    Topics topics() const override { return {.heap = true}; }
    void block_allocated(const Thread&, const Block& block, int64_t, uint64_t) override;
    void block_freed(const Thread&, const Block& block, int64_t, uint64_t) override;

private:
    std::vector<Sums> sums_;
};

/// Weights by stack of function names, as a flame graph shows them.
class StackTree {
public:
    /// What is deeper counts for its ancestor at this depth.
    static constexpr size_t max_depth = 1'000;

    struct Node {
        uint32_t parent = 0;
        /// The first that had this name here; null for the root.
        const symbols::Frame* frame = nullptr;
        uint64_t self = 0;
    };

    /// Of the time in calls.
    explicit StackTree(const FunctionReport& report);
    /// If it `is_trimmed`, stacks begin and end with the user's own frames, not those of libraries.
    StackTree(Pass& pass, const HeapStacks& stacks, HeapWeight weight, bool is_trimmed);

    /// The root is the first, and a parent comes before its children.
    const std::vector<Node>& nodes() const { return nodes_; }

private:
    uint32_t child(uint32_t parent, const symbols::Frame& frame);

    std::vector<Node> nodes_{1};
    std::unordered_map<const symbols::Frame*, uint32_t> names_of_frames_;
    std::unordered_map<std::string, uint32_t> names_;
    /// By parent and name.
    WordMap<WordPair, uint32_t> children_;
};

}  // namespace furrow::analysis
