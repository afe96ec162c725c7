#include "diff/changes.hpp"

#include <algorithm>
#include <cmath>

#include "symbols/names.hpp"

namespace furrow::diff {
namespace {

using analysis::Subject;

/// A part that changes its total by less does not matter.
constexpr double least_share = 0.01;

/// The binaries of which one of the traces has no names.
std::set<std::string> find_nameless(const analysis::Report& report, const char* side,
                                    Comparison& comparison) {
    using Kind = symbols::Problem::Kind;
    std::set<std::string> names;
    for (const std::string& caveat : report.caveats) comparison.warnings.push_back(side + (": " + caveat));
    for (const symbols::Problem& problem : report.symbol_problems) {
        if (problem.kind == Kind::unverified) comparison.warnings.push_back(side + (": " + problem.message));
        if (problem.kind != Kind::missing && problem.kind != Kind::stale) continue;
        names.emplace(symbols::base_name(problem.binary));
        comparison.warnings.push_back(side + (": " + problem.message) +
                                      ". Its functions are compared only as a whole. 'furrow pack' keeps "
                                      "their names through a rebuild.");
    }
    return names;
}

/// A function keeps its identity if its file or binary is renamed, or is known to only one trace, so long as
/// no other has its name.
void match_by_name(Figures& before, const Figures& after) {
    std::map<std::pair<const Measure*, std::string>, std::array<std::vector<Key>, 2>> unmatched;
    for (const auto& [key, figure] : before) {
        if (!after.contains(key)) unmatched[{key.measure, key.name}][0].push_back(key);
    }
    for (const auto& [key, figure] : after) {
        if (!before.contains(key)) unmatched[{key.measure, key.name}][1].push_back(key);
    }
    for (const auto& [name, keys] : unmatched) {
        if (keys[0].size() == 1 && keys[1].size() == 1)
            before[keys[1][0]] = before.extract(keys[0][0]).mapped();
    }
}

std::optional<Change> change_of(const Key& key, const Figures& before, const Figures& after) {
    const Measure& measure = *key.measure;
    const auto find = [](const Figures& figures, const Key& wanted) {
        const auto found = figures.find(wanted);
        return found != figures.end() ? std::optional(found->second) : std::nullopt;
    };
    const std::optional<Figure> had = find(before, key), has = find(after, key);
    const Figure old = had.value_or(Figure()), now = has.value_or(Figure());
    const double difference = std::abs(now.value - old.value);
    Change change{&measure,  key.name,  key.source,   has ? now.frame : old.frame,
                  old.value, now.value, std::nullopt, difference * std::max(old.times, now.times)};
    if (!measure.adds_up && !(had && has)) {
        // That a range has come or gone is told once, with its count.
        if (measure.is_cost) return std::nullopt;
        (had ? change.after : change.before).reset();
        return change;
    }
    const double old_total = find(before, {&measure, "", ""}).value_or(Figure()).value;
    const double total = std::max(old_total, find(after, {&measure, "", ""}).value_or(Figure()).value);
    if (difference < std::max(measure.least_change, least_share * total) ||
        (now.low <= old.high && old.low <= now.high))
        return std::nullopt;
    if (const double base = old.value != 0 ? old.value : old_total; base != 0)
        change.growth = (now.value - old.value) / base;
    // Counts come after bytes.
    if (measure.subject == Subject::memory && measure.unit == Unit::count) change.weight = difference / total;
    return change;
}

}  // namespace

Comparison compare(const analysis::Report& before, const analysis::Report& after) {
    Comparison comparison;
    std::set<std::string> nameless = find_nameless(before, "before", comparison);
    nameless.merge(find_nameless(after, "after", comparison));
    for (const Subject subject :
         {Subject::ranges, Subject::functions, Subject::cpu, Subject::memory, Subject::locks}) {
        const bool had = before.find(subject).has_value(), has = after.find(subject).has_value();
        if (had && has) comparison.subjects.push_back(subject);
        if (had != has)
            comparison.warnings.push_back("only the trace " + std::string(had ? "before" : "after") +
                                          " has a report of " + analysis::subject_names[size_t(subject)] +
                                          ", so that is not compared");
    }
    Figures old = figures_of(before, nameless);
    const Figures now = figures_of(after, nameless);
    match_by_name(old, now);
    Figures all = old;
    all.insert(now.begin(), now.end());
    for (const auto& [key, figure] : all) {
        if (std::ranges::count(comparison.subjects, key.measure->subject) == 0) continue;
        const bool is_comparable = key.measure->adds_up || (old.contains(key) && now.contains(key));
        comparison.has_common_figures |= is_comparable;
        if (std::optional<Change> change = change_of(key, old, now))
            comparison.changes.push_back(std::move(*change));
        else if (is_comparable)
            ++comparison.unchanged[key.measure->subject];
    }
    std::ranges::stable_sort(comparison.changes, {}, [&](const Change& change) {
        return std::pair(std::ranges::find(comparison.subjects, change.measure->subject), -change.weight);
    });
    return comparison;
}

}  // namespace furrow::diff
