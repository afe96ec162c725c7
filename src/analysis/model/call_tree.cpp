#include "analysis/model/call_tree.hpp"

#include <algorithm>

namespace furrow::analysis {

uint32_t CallTree::find_child(uint32_t parent, uint32_t key) {
    const auto [entry, is_new] = children_.try_emplace(edge(parent, key), size());
    if (is_new) {
        const uint32_t sibling = std::exchange(nodes_[parent].first_child, entry->second);
        nodes_.push_back({.key = key, .parent = parent, .next_sibling = sibling});
    }
    return nodes_[parent].latest_child = entry->second;
}

uint64_t CallTree::weight_of_children(uint32_t node) const {
    uint64_t sum = 0;
    for_each_child(node, [&](uint32_t child) { sum += nodes_[child].weight; });
    return sum;
}

uint32_t CallTree::enclose(uint32_t key) {
    const uint32_t node = std::exchange(root_, size());
    nodes_.push_back({.first_child = node});
    nodes_[node].key = key;
    nodes_[node].parent = root_;
    return children_[edge(root_, key)] = node;
}

void CallTree::merge(const CallTree& other, const std::function<uint32_t(uint32_t)>& translate) {
    // Pairs of a node of `other` and its counterpart here. Recursion would overflow the stack on a deep tree.
    std::vector<std::pair<uint32_t, uint32_t>> pending{{other.root_, root_}};
    while (!pending.empty()) {
        const std::pair<uint32_t, uint32_t> parents = pending.back();
        pending.pop_back();
        other.for_each_child(parents.first, [&](uint32_t theirs) {
            const uint32_t ours = child(parents.second, translate(other[theirs].key));
            nodes_[ours].count += other[theirs].count;
            nodes_[ours].weight += other[theirs].weight;
            pending.emplace_back(theirs, ours);
        });
    }
}

std::vector<CallTree::FlatNode> CallTree::flattened() const {
    // Nodes with their depths.
    std::vector<std::pair<uint32_t, uint32_t>> pending;
    const auto add_children = [&](uint32_t parent, uint32_t depth) {
        const auto first = static_cast<ptrdiff_t>(pending.size());
        for_each_child(parent, [&](uint32_t child) { pending.emplace_back(child, depth); });
        std::ranges::sort(pending.begin() + first, pending.end(), {}, [&](const auto& entry) {
            return std::pair(nodes_[entry.first].weight, entry.first);
        });
    };
    add_children(root_, 0);
    std::vector<FlatNode> flat;
    std::vector<uint32_t> path;
    std::vector<uint32_t> times_on_path;
    while (!pending.empty()) {
        const auto [number, depth] = pending.back();
        pending.pop_back();
        add_children(number, depth + 1);
        for (; path.size() > depth; path.pop_back()) --times_on_path[path.back()];
        const Node& node = nodes_[number];
        flat.push_back({node.key, depth, node.count, node.weight, self_weight(number),
                        element(times_on_path, node.key)++ != 0});
        path.push_back(node.key);
    }
    return flat;
}

void CallTree::accumulate_weights() {
    for (uint32_t node = size() - 1; node > root_; --node)
        nodes_[nodes_[node].parent].weight += nodes_[node].weight;
}

}  // namespace furrow::analysis
