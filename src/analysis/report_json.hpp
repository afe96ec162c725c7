#pragma once

#include "analysis/report.hpp"

namespace furrow::analysis {

struct JsonOptions {
    /// If given, that part's keys are at the top. Otherwise each part is an object under its subject's name.
    std::optional<Subject> subject = {};
    /// Of each list, which has its most important entries first.
    size_t most_rows = SIZE_MAX;
    /// Of the call tree. Those with the least time are left out.
    size_t most_nodes = SIZE_MAX;
};

/// As docs/analyses.md describes it, in pieces. It is ASCII without `<`, so it can stand in a page's script;
/// bytes that are not UTF-8 become U+FFFD.
void write_json(const Report& report, const JsonOptions& options,
                const std::function<void(std::string_view)>& write);

}  // namespace furrow::analysis
