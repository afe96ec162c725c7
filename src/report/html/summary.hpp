#pragma once

#include "analysis/profiles/report.hpp"

namespace furrow::report::html {

/// The members of the page's data that say what the trace is and what stands out in it, each after a comma.
std::string summary_members(const analysis::Report& report, const std::vector<std::filesystem::path>& paths);

}  // namespace furrow::report::html
