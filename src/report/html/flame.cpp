#include "report/html/flame.hpp"

#include <algorithm>
#include <queue>
#include <unordered_set>
#include <utility>

#include "analysis/model/sorting.hpp"

namespace furrow::report::html {
namespace {

constexpr size_t max_largest_nodes = 6'000;
constexpr size_t max_nodes = 20'000;
/// The browser walks the tree by recursion.
constexpr size_t max_depth = 300;

struct KeptNode {
    uint32_t label = 0;
    uint64_t total = 0;
    size_t depth = 0;
    /// The sum of the children that are not kept.
    uint64_t rest = 0;
    std::vector<size_t> children = {};
};

void write_children(const std::vector<KeptNode>& kept, const KeptNode& parent, uint32_t rest_label,
                    io::JsonWriter& json) {
    const auto write_node = [&](uint32_t label, uint64_t total) {
        for (const uint64_t number : {uint64_t{parent.depth}, uint64_t{label}, total}) json.value(number);
    };
    for (const size_t child : parent.children) {
        write_node(kept[child].label, kept[child].total);
        write_children(kept, kept[child], rest_label, json);
    }
    if (parent.rest > 0) write_node(rest_label, parent.rest);
}

/// Chooses the nodes that the page holds.
class Selection {
public:
    Selection(const analysis::CallTree& tree, const std::function<uint32_t(uint32_t)>& label_of)
        : tree_(tree), label_of_(label_of), kept_{{.total = tree[tree.root()].weight}} {
        places_[tree.root()] = 0;
        kept_[0].rest = tree.weight_of_children(tree.root());
        keep_largest();
        keep_other_keys();
    }

    /// The root is the first.
    const std::vector<KeptNode>& kept() const { return kept_; }

private:
    /// Its parent has been kept.
    void keep(uint32_t node) {
        const size_t parent = places_.at(tree_[node].parent);
        kept_[parent].rest -= tree_[node].weight;
        kept_[parent].children.push_back(kept_.size());
        places_[node] = kept_.size();
        keys_.insert(tree_[node].key);
        kept_.push_back(
            {label_of_(node), tree_[node].weight, kept_[parent].depth + 1, tree_.weight_of_children(node)});
    }

    void keep_largest() {
        // The total and the node.
        std::priority_queue<std::pair<uint64_t, uint32_t>> candidates;
        for (uint32_t node = tree_.root();;) {
            tree_.for_each_child(node, [&](uint32_t child) {
                if (tree_[child].weight > 0 && kept_.back().depth < max_depth)
                    candidates.emplace(tree_[child].weight, child);
            });
            if (candidates.empty() || kept_.size() == max_largest_nodes) return;
            node = candidates.top().second;
            candidates.pop();
            keep(node);
        }
    }

    void keep_other_keys() {
        std::vector<uint32_t> others;
        for (uint32_t node = 1; node < tree_.size(); ++node) {
            if (node != tree_.root() && tree_[node].weight > 0 && !keys_.contains(tree_[node].key))
                others.push_back(node);
        }
        analysis::sort_descending(others, [&](uint32_t node) { return tree_[node].weight; });
        std::vector<uint32_t> path;
        for (uint32_t node : others) {
            if (keys_.contains(tree_[node].key)) continue;
            for (path.clear(); !places_.contains(node) && path.size() <= max_depth; node = tree_[node].parent)
                path.push_back(node);
            if (!places_.contains(node) || kept_[places_.at(node)].depth + path.size() > max_depth) continue;
            if (kept_.size() + path.size() > max_nodes) return;
            for (; !path.empty(); path.pop_back()) keep(path.back());
        }
    }

    const analysis::CallTree& tree_;
    const std::function<uint32_t(uint32_t)>& label_of_;
    std::vector<KeptNode> kept_;
    /// Indexes of `kept_`, by node.
    analysis::WordMap<uint64_t, size_t> places_;
    /// Those of the kept nodes.
    std::unordered_set<uint32_t> keys_;
};

}  // namespace

void write_flame(io::JsonWriter& json, std::string_view title, std::string_view unit,
                 const analysis::CallTree& tree, Labels& labels,
                 const std::function<uint32_t(uint32_t)>& label_of) {
    const uint32_t rest_label = labels.add("(too small or too deep to show)");
    const Selection selection(tree, label_of);
    const std::vector<KeptNode>& kept = selection.kept();
    json.object([&] {
        json.member("title", title);
        json.member("unit", unit);
        json.member("total", kept[0].total);
        if (std::ranges::any_of(kept, [](const KeptNode& node) {
                return node.rest > 0 || (node.label == Labels::other && node.depth > 0);
            }))
            json.member("is_partial", true);
        json.key("nodes").array([&] { write_children(kept, kept[0], rest_label, json); });
    });
}

}  // namespace furrow::report::html
