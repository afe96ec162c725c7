#pragma once

#include "analysis/profiles/report.hpp"
#include "report/html/labels.hpp"

namespace furrow::report::html {

void write_tables(io::JsonWriter& json, const analysis::Report& report, Labels& labels);

}  // namespace furrow::report::html
