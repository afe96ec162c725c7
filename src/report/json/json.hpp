#pragma once

#include "analysis/profiles/report.hpp"
#include "io/output.hpp"

namespace furrow::report {

/// As docs/analyses.md describes it, in pieces. With a `subject`, that part's keys are at the top; otherwise
/// each part is an object under its subject's name. Each list is cut after `most_rows`.
void write_json(const analysis::Report& report, std::optional<analysis::Subject> subject, size_t max_rows,
                io::Output& output);

}  // namespace furrow::report
