#pragma once

#include <unordered_map>

#include "analysis/model/call_tree.hpp"
#include "analysis/profiles/profile.hpp"
#include "analysis/profiles/weighted_stacks.hpp"

namespace furrow::analysis {

enum class HeapWeight : uint8_t { allocated_bytes, allocations, leaked_bytes, lost_bytes };

/// Sums up the heap by stack.
class HeapStacks final : public Observer {
public:
    /// By HeapWeight.
    using Sums = std::array<uint64_t, 4>;

    /// By stack.
    const std::vector<Sums>& sums() const { return sums_; }

    /// After the run: sums up the blocks that are lost, directly or not. Until then those are zero.
    void add_lost_blocks(Pass& pass);

    Topics topics() const override { return {.heap = true}; }
    void block_allocated(const Thread&, const Block& block, int64_t, uint64_t) override;
    void block_was_live(const Thread&, const Block& block, int64_t, uint64_t) override;
    void block_freed(const Thread&, const Block& block, int64_t, uint64_t) override;

private:
    std::vector<Sums> sums_;
};

/// A call tree whose keys are function names, so that the calls from different lines of a function merge.
class FlameGraph {
public:
    /// Deeper frames count for their ancestor at this depth.
    static constexpr size_t max_depth = 1'000;

    /// Weighs the time in calls. `functions` is the result of function_profile().
    explicit FlameGraph(const Row& functions);
    /// If it `is_trimmed`, stacks begin and end with the user's own frames, not those of libraries.
    FlameGraph(Pass& pass, const HeapStacks& stacks, HeapWeight weight, bool is_trimmed);

    explicit FlameGraph(const WeightedStacks& stacks);

    const CallTree& tree() const { return tree_; }
    /// The first frame that had the node's name at that place.
    const symbols::Frame& frame(uint32_t node) const { return *frames_[node]; }

private:
    uint32_t child(uint32_t parent, const symbols::Frame& frame);

    CallTree tree_;
    /// By node.
    std::vector<const symbols::Frame*> frames_;
    std::unordered_map<const symbols::Frame*, uint32_t> keys_by_frame_;
    std::unordered_map<std::string, uint32_t> keys_by_name_;
};

}  // namespace furrow::analysis
