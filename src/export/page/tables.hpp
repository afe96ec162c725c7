#pragma once

#include "analysis/report.hpp"
#include "export/page/labels.hpp"

namespace furrow::exports::page {

std::string tables_json(const analysis::Report& report, Labels& labels);

}  // namespace furrow::exports::page
