#pragma once

#include "analysis/model/call_tree.hpp"
#include "analysis/model/table.hpp"

namespace furrow::analysis {

/// The columns of a call tree whose keys are indexes of `functions`, which must outlive it. `count_key` says
/// what its nodes count.
template <typename Function>
Schema<CallTree::FlatNode> tree_schema(const std::vector<Function>& functions, std::string_view count_key) {
    using Node = CallTree::FlatNode;
    const auto frame_of = [&functions](const Node& node) { return functions[node.key].frame; };
    return Schema<Node>()
        .add("name", Type::text, [=](const Node& node) { return frame_of(node)->name(); })
        .add("function", Type::number, &Node::key)
        .add("depth", Type::number, &Node::depth)
        .add(count_key, Type::count, &Node::count)
        .add("total_ns", Type::duration, &Node::weight)
        .add("self_ns", Type::duration, &Node::self_weight)
        .add_for_layouts("frame", Type::function, frame_of);
}

}  // namespace furrow::analysis
