#pragma once

#include <unordered_map>

#include "analysis/report.hpp"

namespace furrow::exports {

enum class HeapWeight : uint8_t { allocated_bytes, allocations, leaked_bytes };

/// Sums up the heap by stack.
class HeapStacks final : public analysis::Observer {
public:
    /// By HeapWeight.
    using Sums = std::array<uint64_t, 3>;

    /// By stack.
    const std::vector<Sums>& sums() const { return sums_; }

    analysis::Topics topics() const override { return {.heap = true}; }
    void block_allocated(const analysis::Thread&, const analysis::Block& block, int64_t, uint64_t) override;
    void block_freed(const analysis::Thread&, const analysis::Block& block, int64_t, uint64_t) override;

private:
    std::vector<Sums> sums_;
};

/// Weights by stack of function names, as a flame graph shows them.
class StackTree {
public:
    /// What is deeper counts for its ancestor at this depth.
    static constexpr size_t most_depth = 1'000;

    struct Node {
        uint32_t parent = 0;
        /// The first that had this name here; null for the root.
        const symbols::Frame* frame = nullptr;
        uint64_t self = 0;
    };

    /// Of the time in calls.
    explicit StackTree(const analysis::FunctionReport& report);
    /// If it `is_trimmed`, stacks begin and end with the user's own frames, not those of libraries.
    StackTree(analysis::Walk& walk, const HeapStacks& stacks, HeapWeight weight, bool is_trimmed);

    /// The root is the first, and a parent comes before its children.
    const std::vector<Node>& nodes() const { return nodes_; }

private:
    uint32_t child(uint32_t parent, const symbols::Frame& frame);

    std::vector<Node> nodes_{1};
    std::unordered_map<const symbols::Frame*, uint32_t> names_of_frames_;
    std::unordered_map<std::string, uint32_t> names_;
    /// By parent and name.
    analysis::WordMap<analysis::WordPair, uint32_t> children_;
};

}  // namespace furrow::exports
