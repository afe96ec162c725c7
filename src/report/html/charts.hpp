#pragma once

#include "analysis/timeline/overview.hpp"
#include "report/html/labels.hpp"

namespace furrow::report::html {

/// The heap and the counters, thinned to what a page holds. What is left out is added to `omissions`.
void write_charts(io::JsonWriter& json, const analysis::Pass& pass, analysis::Overview& overview,
                  Labels& labels, std::vector<std::string>& omissions);

}  // namespace furrow::report::html
