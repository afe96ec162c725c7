#include "report/html/flame.hpp"

#include <algorithm>
#include <queue>
#include <utility>

namespace furrow::report::html {
namespace {

constexpr size_t max_nodes = 6'000;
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

}  // namespace

void write_flame(io::JsonWriter& json, std::string_view title, std::string_view unit,
                 const analysis::CallTree& tree, Labels& labels,
                 const std::function<uint32_t(uint32_t)>& label_of) {
    const uint32_t rest_label = labels.add("(too small or too deep to show)");
    std::vector<KeptNode> kept = {{.total = tree[tree.root()].weight}};
    // The total, the node, and its parent among the kept.
    std::priority_queue<std::tuple<uint64_t, uint32_t, size_t>> candidates;
    const auto offer_children = [&](uint32_t node) {
        tree.for_each_child(node, [&](uint32_t child) {
            kept.back().rest += tree[child].weight;
            if (tree[child].weight > 0 && kept.back().depth < max_depth)
                candidates.emplace(tree[child].weight, child, kept.size() - 1);
        });
    };
    offer_children(tree.root());
    while (!candidates.empty() && kept.size() < max_nodes) {
        const auto [total, node, parent] = candidates.top();
        candidates.pop();
        kept[parent].rest -= total;
        kept[parent].children.push_back(kept.size());
        kept.push_back({.label = label_of(node), .total = total, .depth = kept[parent].depth + 1});
        offer_children(node);
    }

    json.object([&] {
        json.member("title", title);
        json.member("unit", unit);
        json.member("total", kept[0].total);
        json.key("nodes").array([&] { write_children(kept, kept[0], rest_label, json); });
    });
}

}  // namespace furrow::report::html
