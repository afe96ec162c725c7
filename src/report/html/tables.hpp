#pragma once

#include "analysis/profiles/report.hpp"
#include "report/html/instances.hpp"

namespace furrow::report::html {

void write_tables(io::JsonWriter& json, const analysis::Report& report, const analysis::Overview& overview,
                  const analysis::NotableBlocks& blocks, InstanceWriter& instances, Labels& labels);

}  // namespace furrow::report::html
