#include "report/text/call_tree.hpp"

#include <fmt/core.h>

#include "analysis/model/sorting.hpp"
#include "text/quantity.hpp"

namespace furrow::report {
namespace {

/// A node of the call tree, with the depth at which it is shown.
struct Branch {
    size_t node;
    uint32_t depth;
};

/// Whether a library's function does nothing but call another, as the many behind std::thread do.
bool only_passes_on(const Table& tree, size_t number) {
    const Row node = tree[number];
    if (number + 1 == tree.size() || node.frame("frame")->author != symbols::Author::runtime) return false;
    const Row next = tree[number + 1];
    const uint64_t time = node.number("total_ns");
    return next.number("depth") > node.number("depth") &&
           time - std::min(time, next.number("total_ns")) <= time / 100;
}

/// The nodes with the most time, in the tree's order. They form a tree, because a parent has at least the
/// time of its child and comes earlier. A recursion is cut after a few levels, or it would crowd out all
/// else.
std::vector<Branch> choose_nodes(const Printer& printer, const Table& tree) {
    constexpr size_t max_repeats = 3;
    std::vector<Branch> branches;
    // Functions, each with the depth at which its children are shown.
    std::vector<std::pair<uint64_t, uint32_t>> path;
    std::vector<size_t> repeats;
    for (size_t number = 0; number < tree.size(); ++number) {
        const uint64_t function = tree[number].number("function");
        const uint64_t real_depth = tree[number].number("depth");
        for (; path.size() > real_depth; path.pop_back()) --repeats[path.back().first];
        if (path.size() < real_depth ||
            (analysis::element(repeats, function) == max_repeats && !printer.shows_all()))
            continue;
        uint32_t depth = path.empty() ? 0 : path.back().second;
        if (printer.shows_all() || !only_passes_on(tree, number)) branches.push_back({number, depth++});
        ++repeats[function];
        path.emplace_back(function, depth);
    }
    analysis::sort_descending(branches,
                              [&](const Branch& branch) { return tree[branch.node].number("total_ns"); });
    branches.resize(printer.shown(branches.size(), 30));
    std::ranges::sort(branches, {}, &Branch::node);
    return branches;
}

}  // namespace

void print_call_tree(Printer& printer, const Table& tree, uint64_t total_time, const char* count_title,
                     std::string_view count_key) {
    constexpr uint32_t deepest_drawn = 24;
    printer.heading("Call tree", "of all threads");
    const std::vector<Branch> branches = choose_nodes(printer, tree);
    std::vector<Line> lines(branches.size());
    // The lines are made from the bottom up. This holds the depths at which a sibling follows.
    std::vector<bool> continues;
    for (size_t index = branches.size(); index-- > 0;) {
        const Row node = tree[branches[index].node];
        const uint32_t depth = branches[index].depth;
        continues.resize(depth + 1);
        std::string prefix;
        for (uint32_t outer = 1; outer < std::min(depth, deepest_drawn); ++outer)
            prefix += continues[outer] ? printer.glyph("│ ", "| ") : "  ";
        if (depth > deepest_drawn) prefix += fmt::format("[{}] ", depth);
        if (depth > 0) prefix += continues[depth] ? printer.glyph("├ ", "+ ") : printer.glyph("└ ", "` ");
        continues[depth] = true;
        const uint64_t time = node.number("total_ns");
        lines[index] = {{printer.duration(time), Tone::strong},
                        percent(time, total_time),
                        printer.bar(time, total_time),
                        printer.duration(node.number("self_ns")),
                        text::format_count(node.number(count_key)),
                        prefix + printer.function(node.frame("frame"))};
    }
    printer.table({{"Total"},
                   {"Share"},
                   {"", Heading::plain, true},
                   {"Self"},
                   {count_title},
                   {"Function", Heading::name}},
                  std::move(lines));
    printer.rest(tree.size(), branches.size(), "stack");
}

}  // namespace furrow::report
