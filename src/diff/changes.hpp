#pragma once

#include <optional>
#include <vector>

#include "diff/figures.hpp"

namespace furrow::diff {

/// A figure that differs by more than noise.
struct Change {
    const Measure* measure;
    /// Empty for a total.
    std::string name;
    std::string source;
    /// Null if it has none.
    const symbols::Frame* frame;
    /// Nothing for a range that the trace lacks.
    std::optional<double> before;
    std::optional<double> after;
    /// As a share of what it was. For what is new, as a share of the total before. Nothing if that was zero
    /// too.
    std::optional<double> growth;
    /// Orders the changes of a subject.
    double weight;

    /// `limit` is a share too.
    bool exceeds(double limit) const {
        return measure->is_cost && before && after > before && (!growth || *growth > limit);
    }
};

struct Comparison {
    /// Those that both traces have, in the order in which they are shown.
    std::vector<analysis::Subject> subjects;
    /// Within a subject, the largest first.
    std::vector<Change> changes;
    /// By subject: how many figures differ by no more than noise.
    std::map<analysis::Subject, size_t> unchanged;
    bool has_common_figures = false;
    std::vector<std::string> warnings;
};

/// It points into the reports' passes.
Comparison compare(const analysis::Report& before, const analysis::Report& after);

}  // namespace furrow::diff
