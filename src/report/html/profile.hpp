#pragma once

#include "analysis/profiles/report.hpp"
#include "report/html/particulars.hpp"

namespace furrow::report::html {

/// Writes what web/src/profile.ts reads of --profile, for that stretch and in about 3 MB at most: the states
/// of threads, their stacks over time, and the causes of the longest ranges. It is null without a profile.
void write_profile(io::JsonWriter& json, analysis::Pass& pass, const analysis::Report& report,
                   const analysis::Overview& overview, analysis::Interval interval, Lists& lists,
                   std::vector<std::string>& omissions);

}  // namespace furrow::report::html
