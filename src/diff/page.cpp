#include "diff/page.hpp"

#include <fmt/core.h>

#include <cmath>

#include "diff/wording.hpp"
#include "text/printable.hpp"

namespace furrow::diff {
namespace {

using analysis::CallTree;
using analysis::FlameGraph;
using analysis::Subject;

constexpr size_t max_rows = 200;
/// Of the whole graph. With the depth, it bounds the page's size.
constexpr double narrowest_frame = 0.002;
/// Browsers parse 512 levels of elements, and each frame takes two.
constexpr size_t max_depth = 150;
constexpr size_t longest_name = 300;

/// A frame that has the focus, and each around it, takes the whole width.
constexpr const char* opening = R"(<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>Furrow: what has changed</title>
<style>
:root { color-scheme: light dark; font: 14px/1.4 system-ui, sans-serif }
body { margin: 2em auto; padding: 0 1em; max-width: 90em }
td, th { padding: .15em 1.2em .15em 0; text-align: right; white-space: nowrap; font-variant-numeric: tabular-nums }
:is(td, th):nth-child(n+4) { text-align: left } td:nth-child(5) { white-space: normal; overflow-wrap: anywhere }
.worse { color: #d9382b } .better { color: #2b7bd9 } .note { opacity: .7 }
.warning { border-left: 4px solid #d9962b; padding-left: .7em }
summary { cursor: pointer; margin: .6em 0 }
.row { display: flex } .frame { width: var(--width); min-width: 0 }
.frame > span { display: block; height: 18px; box-shadow: inset -1px -1px Canvas; overflow: hidden; text-indent: 3px;
  white-space: nowrap; text-overflow: ellipsis; font-size: 12px; line-height: 18px; color: #111; cursor: pointer }
.frame:focus-within { width: 100% }
.row:focus-within > .frame:not(:focus-within) { display: none }
</style>
)";

std::string escaped(std::string_view text) {
    std::string html;
    for (const char letter : text::printable(text)) {
        const bool is_markup = std::string_view("&<>\"'").find(letter) != std::string_view::npos;
        html += is_markup ? fmt::format("&#{};", int{letter}) : std::string(1, letter);
    }
    return html;
}

/// Draws one graph, with colours that compare it with the other.
class FlameWriter {
public:
    FlameWriter(const FlameGraph& before, const FlameGraph& after, Unit unit, bool draws_after,
                std::string& html)
        : own_(draws_after ? after : before),
          other_(draws_after ? before : after),
          unit_(unit),
          draws_after_(draws_after),
          html_(html) {}

    void write() {
        html_ += "<div class=\"row\">";
        write_frame("all", own_.tree().root(), other_.tree().root(), total_, 0);
        html_ += "</div>\n";
    }

private:
    /// `twin` is the same stack in the other graph, or none.
    void write_frame(const std::string& name, uint32_t node, uint32_t twin, double parents_weight,
                     size_t depth) {
        const auto weight = static_cast<double>(own_.tree()[node].weight);
        const auto others = twin != CallTree::none ? static_cast<double>(other_.tree()[twin].weight) : 0.0;
        const double before = draws_after_ ? others : weight, after = draws_after_ ? weight : others;
        // A small difference, or one in a small part of the whole, is most likely noise.
        const double difference = std::abs(after - before),
                     share = difference / std::max({before, after, 1.0});
        const double strength = share < 0.1 || difference < total_ / 50 ? 0 : share;
        const std::string label = escaped(name.substr(0, longest_name));
        html_ += fmt::format(R"(<div class="frame" style="--width:{:.3f}%"><span tabindex="0" )"
                             "style=\"background:hsl({} {:.0f}% {:.0f}%)\" "
                             R"(title="{}&#10;{} before, {} after">{}</span><div class="row">)",
                             100 * weight / parents_weight, after > before ? 5 : 212,
                             std::min(400 * strength, 90.0), 88 - 26 * strength, label,
                             format_value(before, unit_), format_value(after, unit_), label);
        std::map<std::string, std::pair<uint32_t, uint32_t>> children;
        own_.tree().for_each_child(node, [&](uint32_t child) {
            if (depth < max_depth &&
                static_cast<double>(own_.tree()[child].weight) >= narrowest_frame * total_)
                children[own_.frame(child).name()] = {child, CallTree::none};
        });
        if (twin != CallTree::none && !children.empty()) {
            other_.tree().for_each_child(twin, [&](uint32_t child) {
                if (const auto found = children.find(other_.frame(child).name()); found != children.end())
                    found->second.second = child;
            });
        }
        for (const auto& [own_name, nodes] : children)
            write_frame(own_name, nodes.first, nodes.second, weight, depth + 1);
        html_ += "</div></div>";
    }

    const FlameGraph& own_;
    const FlameGraph& other_;
    Unit unit_;
    bool draws_after_;
    std::string& html_;
    double total_ = std::max(static_cast<double>(own_.tree()[own_.tree().root()].weight), 1.0);
};

void write_flames(const char* title, const FlameGraph& before, const FlameGraph& after, Unit unit,
                  std::string& html) {
    if (before.tree()[before.tree().root()].weight + after.tree()[after.tree().root()].weight == 0) return;
    html += fmt::format(
        "<h3>{}</h3>\n<p class=\"note\">The widths are those after. Red has grown, and blue has shrunk. "
        "Click a frame to zoom.</p>\n",
        title);
    FlameWriter(before, after, unit, true, html).write();
    html += "<details><summary>With the widths before, which shows what is gone</summary>\n";
    FlameWriter(before, after, unit, false, html).write();
    html += "</details>\n";
}

void write_flames(Subject subject, const Side& before, const Side& after, std::string& html) {
    using analysis::HeapWeight;
    if (subject == Subject::functions)
        write_flames("Time in calls", FlameGraph(*before.report.find(subject)),
                     FlameGraph(*after.report.find(subject)), Unit::nanoseconds, html);
    if (subject == Subject::memory) {
        for (const auto& [title, weight] : {std::pair("Allocated", HeapWeight::allocated_bytes),
                                            std::pair("Never freed", HeapWeight::leaked_bytes)})
            write_flames(title, {before.pass, before.heap, weight, true},
                         {after.pass, after.heap, weight, true}, Unit::bytes, html);
    }
    if (subject != Subject::cpu) return;
    for (const bool is_on_cpu : {true, false}) {
        analysis::CauseFinder finders[] = {analysis::CauseFinder(before.pass),
                                           analysis::CauseFinder(after.pass)};
        analysis::WeightedStacks stacks[] = {analysis::WeightedStacks(finders[0]),
                                             analysis::WeightedStacks(finders[1])};
        for (size_t index = 0; const Side* side : {&before, &after}) {
            for (const analysis::ThreadHistory& history : side->pass.histories().threads)
                is_on_cpu ? stacks[index].add_samples(history, side->pass.span())
                          : stacks[index].add_off_cpu(history, side->pass.span());
            ++index;
        }
        write_flames(is_on_cpu ? "On the CPU" : "Off the CPU", FlameGraph(stacks[0]), FlameGraph(stacks[1]),
                     Unit::nanoseconds, html);
    }
}

void write_table(const Comparison& comparison, Subject subject, std::string& html) {
    size_t count = 0;
    for (const Change& change : comparison.changes) {
        if (change.measure->subject != subject || ++count > max_rows) continue;
        if (count == 1) html += "<table><tr><th>Change<th>Before<th>After<th>Figure<th>Of<th>Source\n";
        html += fmt::format("<tr><td class=\"{}\">{}<td>{}<td>{}<td>{}<td>{}<td>{}\n",
                            !change.measure->is_cost       ? "note"
                            : change.after > change.before ? "worse"
                                                           : "better",
                            format_growth(change), format_value(change.before, change.measure->unit),
                            format_value(change.after, change.measure->unit), change.measure->title,
                            escaped(name_of(change).substr(0, longest_name)), escaped(source_of(change)));
    }
    if (count != 0) html += "</table>\n";
    if (count > max_rows)
        html += fmt::format("<p class=\"note\">And {} smaller changes.</p>\n", count - max_rows);
    html += "<p class=\"note\">" + describe_rest(comparison, subject) + "</p>\n";
}

}  // namespace

void write_page(const Comparison& comparison, const Side& before, const Side& after, io::Output& output) {
    std::string html = opening;
    html += fmt::format("<h1>What has changed</h1>\n<p>From {} to {}</p>\n", escaped(before.name),
                        escaped(after.name));
    for (const std::string& warning : comparison.warnings)
        html += "<p class=\"warning\">" + escaped(warning) + "</p>\n";
    for (const Subject subject : comparison.subjects) {
        html += "<h2>" + title_of(subject) + "</h2>\n";
        write_table(comparison, subject, html);
        write_flames(subject, before, after, html);
    }
    output.write_through(html);
}

}  // namespace furrow::diff
