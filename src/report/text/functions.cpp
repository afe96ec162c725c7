#include "analysis/model/sorting.hpp"
#include "report/text/sections.hpp"

namespace furrow::report {
namespace {

using analysis::FunctionReport;
using text::count_of;
using text::format_count;

void add_table(Printer& printer, const FunctionReport& profile) {
    printer.heading("By self time");
    const size_t shown = printer.shown(profile.functions.size(), 20);
    std::vector<Row> rows;
    for (const FunctionReport::Function& function : std::span(profile.functions).first(shown)) {
        const analysis::Distribution& durations = function.durations;
        rows.push_back({{printer.duration(function.self_time), Tone::strong},
                        percent(function.self_time, profile.total_time),
                        printer.duration(function.total_time),
                        format_count(durations.count()),
                        printer.duration(durations.quantile(500)),
                        printer.duration(durations.quantile(990)),
                        printer.duration(durations.max()),
                        {printer.function(function.frame), Tone::strong},
                        place_of(function.frame)});
    }
    printer.table({{"Self"},
                   optional("Share"),
                   {"Total"},
                   {"Calls"},
                   {"p50"},
                   {"p99"},
                   optional("Max"),
                   {"Function", Column::name},
                   optional("Source", Column::name)},
                  rows);
    printer.rest(profile.functions.size(), shown, "function");
}

/// A node of the tree as it is shown.
struct Branch {
    size_t node;
    uint32_t depth;
};

/// Whether a library's function does nothing but call another, as the many behind std::thread do.
bool only_passes_on(const FunctionReport& profile, size_t number) {
    const FunctionReport::Node& node = profile.tree[number];
    if (number + 1 == profile.tree.size() ||
        profile.functions[node.function].frame->author != symbols::Author::runtime)
        return false;
    const FunctionReport::Node& next = profile.tree[number + 1];
    return next.depth > node.depth &&
           node.total_time - std::min(node.total_time, next.total_time) <= node.total_time / 100;
}

/// The nodes with the most time, in the tree's order. A parent has no less than its child and comes earlier,
/// so they are a tree. A recursion is cut after a few levels, or it would crowd out all else.
std::vector<Branch> choose_nodes(const Printer& printer, const FunctionReport& profile) {
    constexpr size_t max_repeats = 3;
    std::vector<Branch> branches;
    // Functions, each with the depth at which its children are shown.
    std::vector<std::pair<uint32_t, uint32_t>> path;
    std::vector<size_t> repeats(profile.functions.size());
    for (size_t number = 0; number < profile.tree.size(); ++number) {
        const FunctionReport::Node& node = profile.tree[number];
        for (; path.size() > node.depth; path.pop_back()) --repeats[path.back().first];
        if (path.size() < node.depth || (repeats[node.function] == max_repeats && !printer.shows_all()))
            continue;
        uint32_t depth = path.empty() ? 0 : path.back().second;
        if (printer.shows_all() || !only_passes_on(profile, number)) branches.push_back({number, depth++});
        ++repeats[node.function];
        path.emplace_back(node.function, depth);
    }
    analysis::sort_descending(branches,
                              [&](const Branch& branch) { return profile.tree[branch.node].total_time; });
    branches.resize(printer.shown(branches.size(), 30));
    std::ranges::sort(branches, {}, &Branch::node);
    return branches;
}

void add_tree(Printer& printer, const FunctionReport& profile) {
    constexpr uint32_t deepest_drawn = 24;
    printer.heading("Call tree", "of all threads");
    const std::vector<Branch> nodes = choose_nodes(printer, profile);
    std::vector<Row> rows(nodes.size());
    // From the bottom up: the depths at which a sibling follows.
    std::vector<bool> continues;
    for (size_t index = nodes.size(); index-- > 0;) {
        FunctionReport::Node node = profile.tree[nodes[index].node];
        node.depth = nodes[index].depth;
        continues.resize(node.depth + 1);
        std::string branches;
        for (uint32_t depth = 1; depth < std::min(node.depth, deepest_drawn); ++depth)
            branches += continues[depth] ? printer.glyph("│ ", "| ") : "  ";
        if (node.depth > deepest_drawn) branches += fmt::format("[{}] ", node.depth);
        if (node.depth > 0)
            branches += continues[node.depth] ? printer.glyph("├ ", "+ ") : printer.glyph("└ ", "` ");
        continues[node.depth] = true;
        rows[index] = {{printer.duration(node.total_time), Tone::strong},
                       percent(node.total_time, profile.total_time),
                       printer.bar(node.total_time, profile.total_time),
                       printer.duration(node.self_time),
                       format_count(node.calls),
                       branches + printer.function(profile.functions[node.function].frame)};
    }
    printer.table(
        {{"Total"}, {"Share"}, optional("", Column::text), {"Self"}, {"Calls"}, {"Function", Column::name}},
        std::move(rows));
    printer.rest(profile.tree.size(), nodes.size(), "stack");
}

}  // namespace

void add_section(Printer& printer, const FunctionReport& profile) {
    printer.title("Functions");
    printer.line({"  ",
                  {count_of(profile.calls, "call"), Tone::strong},
                  " of " + count_of(profile.functions.size(), "function") + " took ",
                  {printer.duration(profile.total_time), Tone::strong}});
    const auto note = [&](uint64_t count, std::string_view noun, std::string_view rest) {
        if (count > 0) printer.paragraph(count_of(count, noun) + std::string(rest));
    };
    note(profile.repairs.open_at_start, "call",
         " began before the trace: timed from the thread's first event.");
    note(profile.repairs.open_at_end, "call",
         " had not returned by the end: timed up to the process's last event.");
    note(profile.repairs.unwound, "call", " had no exit, as after longjmp() or an exception.");
    note(profile.repairs.stray_exits, "exit", " matched no call.");
    if (profile.functions.empty()) return;
    add_table(printer, profile);
    add_tree(printer, profile);
}

}  // namespace furrow::report
