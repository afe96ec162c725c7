#pragma once

#include "analysis/profiles/report.hpp"
#include "io/json_writer.hpp"

namespace furrow::report::html {

/// Writes the members of the page's data that say what the trace is and what stands out in it.
void write_summary(io::JsonWriter& json, const analysis::Report& report,
                   const std::vector<std::filesystem::path>& paths);

}  // namespace furrow::report::html
