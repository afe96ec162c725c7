#pragma once

#include <algorithm>
#include <functional>

#include "analysis/model/containers.hpp"

namespace furrow::analysis {

/// Stacks that are merged by their outer frames, with a count and a weight for each. The user of the tree
/// chooses what a key stands for, such as a location id or a name, and what the weight is, such as time or
/// bytes.
class CallTree {
public:
    /// The number that stands for no node.
    static constexpr uint32_t none = 0;

    struct Node {
        uint32_t key = 0;
        uint32_t parent = none;
        uint32_t first_child = none;
        uint32_t next_sibling = none;
        /// The child that was looked up last. It is often the next one too, which saves a hash lookup.
        uint32_t latest_child = none;
        uint64_t count = 0;
        /// Includes the weights of the children.
        uint64_t weight = 0;
    };

    /// A node in a list that is depth first. Its parent is the nearest earlier one of less depth.
    struct FlatNode {
        uint32_t key;
        /// Zero for an outermost frame.
        uint32_t depth;
        uint64_t count;
        uint64_t weight;
        uint64_t self_weight;
        /// Whether an ancestor has the same key.
        bool is_recursive;
    };

    /// The root has no key. Its children are the outermost frames.
    uint32_t root() const { return root_; }
    /// One more than the highest node number. Nodes are numbered in the order in which they are added.
    uint32_t size() const { return static_cast<uint32_t>(nodes_.size()); }
    Node& operator[](uint32_t node) { return nodes_[node]; }
    const Node& operator[](uint32_t node) const { return nodes_[node]; }

    /// Adds the child if it is new.
    [[gnu::always_inline]] uint32_t child(uint32_t parent, uint32_t key) {
        const uint32_t latest = nodes_[parent].latest_child;
        return latest != none && nodes_[latest].key == key ? latest : find_child(parent, key);
    }

    template <typename Visit>
    void for_each_child(uint32_t parent, const Visit& visit) const {
        for (uint32_t node = nodes_[parent].first_child; node != none; node = nodes_[node].next_sibling)
            visit(node);
    }

    uint64_t weight_of_children(uint32_t node) const;
    /// The part of the node's weight that none of its children has.
    uint64_t self_weight(uint32_t node) const {
        return nodes_[node].weight - std::min(nodes_[node].weight, weight_of_children(node));
    }

    /// Puts the whole tree under one new outermost frame, and returns that frame's node.
    uint32_t enclose(uint32_t key);
    /// Adds the counts and weights of `other`, whose keys become `translate(key)`.
    void merge(const CallTree& other, const std::function<uint32_t(uint32_t)>& translate);
    /// For a tree that was filled with self weights, and without enclose(): adds each weight to its
    /// ancestors.
    void accumulate_weights();
    /// The heaviest of siblings comes first. The keys must be small numbers.
    std::vector<FlatNode> flattened() const;

private:
    static uint64_t edge(uint32_t parent, uint32_t key) { return uint64_t{parent} << 32U | key; }
    uint32_t find_child(uint32_t parent, uint32_t key);

    std::vector<Node> nodes_{2};
    uint32_t root_ = 1;
    /// The nodes by edge().
    WordMap<uint64_t, uint32_t> children_;
};

}  // namespace furrow::analysis
