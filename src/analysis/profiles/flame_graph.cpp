#include "analysis/profiles/flame_graph.hpp"

#include "analysis/trackers/verdicts.hpp"

namespace furrow::analysis {

void HeapStacks::block_allocated(const Thread&, const Block& block, int64_t, uint64_t) {
    auto& [bytes, blocks, live_bytes, lost_bytes] = element(sums_, block.stack);
    bytes += block.size;
    blocks += block.count;
    live_bytes += block.size;
}

void HeapStacks::block_was_live(const Thread&, const Block& block, int64_t, uint64_t) {
    element(sums_, block.stack)[static_cast<size_t>(HeapWeight::leaked_bytes)] += block.size;
}

void HeapStacks::block_freed(const Thread&, const Block& block, int64_t, uint64_t) {
    sums_[block.stack][static_cast<size_t>(HeapWeight::leaked_bytes)] -= block.size;
}

void HeapStacks::add_lost_blocks(Pass& pass) {
    Verdicts(pass).for_each_block([this](const Block& block, const Fate& fate) {
        if (fate.verdict <= shm::Verdict::indirectly_lost)
            element(sums_, block.stack)[static_cast<size_t>(HeapWeight::lost_bytes)] += block.size;
    });
}

FlameGraph::FlameGraph(const Row& functions) {
    std::vector<uint32_t> path = {tree_.root()};
    const Table nodes = functions.table("tree");
    for (size_t index = 0; index < nodes.size(); ++index) {
        const Row node = nodes[index];
        if (const uint64_t depth = node.number("depth"); depth < max_depth) {
            path.resize(depth + 1);
            path.push_back(child(path.back(), *node.frame("frame")));
        }
        tree_[path.back()].weight += node.number("self_ns");
    }
    tree_.accumulate_weights();
}

FlameGraph::FlameGraph(Pass& pass, const HeapStacks& stacks, HeapWeight weight, bool is_trimmed) {
    static const symbols::Frame no_stack{.function = "(no stack)"};
    for (StackNumber stack = 0; stack < stacks.sums().size(); ++stack) {
        const uint64_t sum = stacks.sums()[stack][static_cast<size_t>(weight)];
        if (sum == 0) continue;
        symbols::Frames frames = pass.frames_of_stack(stack);
        if (frames.empty()) frames.push_back(&no_stack);
        size_t innermost = 0;
        if (is_trimmed) {
            innermost = symbols::own_place(frames);
            while (frames.back()->author != frames[innermost]->author) frames.pop_back();
        } else {
            // A stack has no frame for malloc() itself, and so none for what stands in for it.
            for (size_t place = 0, own = symbols::own_place(frames); place < own; ++place) {
                if (frames[place]->author == symbols::Author::allocator_wrapper) innermost = place + 1;
            }
        }
        if (frames.size() > innermost + max_depth) innermost = frames.size() - max_depth;
        uint32_t node = tree_.root();
        for (size_t place = frames.size(); place-- > innermost;) node = child(node, *frames[place]);
        tree_[node].weight += sum;
    }
    tree_.accumulate_weights();
}

FlameGraph::FlameGraph(const WeightedStacks& stacks) {
    for (const WeightedStacks::Entry& entry : stacks.entries()) {
        uint32_t node = tree_.root();
        for (auto frame = entry.frames.rbegin(); frame != entry.frames.rend(); ++frame)
            node = child(node, **frame);
        tree_[node].weight += entry.time;
    }
    tree_.accumulate_weights();
}

uint32_t FlameGraph::child(uint32_t parent, const symbols::Frame& frame) {
    const auto [key, is_new_frame] = keys_by_frame_.try_emplace(&frame);
    if (is_new_frame)
        key->second = keys_by_name_.try_emplace(frame.name(), keys_by_name_.size()).first->second;
    const uint32_t node = tree_.child(parent, key->second);
    if (element(frames_, node) == nullptr) frames_[node] = &frame;
    return node;
}

}  // namespace furrow::analysis
