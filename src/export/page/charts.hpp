#pragma once

#include "export/page/labels.hpp"
#include "export/page/recorder.hpp"

namespace furrow::exports::page {

/// The heap and the counters, thinned to what a page holds. What is left out is added to `omissions`.
std::string charts_json(const analysis::Walk& walk, History& history, Labels& labels,
                        std::vector<std::string>& omissions);

}  // namespace furrow::exports::page
