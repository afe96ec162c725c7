#pragma once

#include "analysis/profiles/report.hpp"
#include "io/json_writer.hpp"

namespace furrow::report {

/// Writes the columns of `row` as members of the open object, and cuts each list after `max_rows`.
void write_members(io::JsonWriter& json, const analysis::Row& row, size_t max_rows);

/// Writes the object that docs/analyses.md describes. If it `nests_sections`, each section is an object under
/// its subject's name; otherwise the section's keys are at the top.
void write_json(const analysis::Report& report, bool nests_sections, size_t max_rows, io::Output& output);

}  // namespace furrow::report
