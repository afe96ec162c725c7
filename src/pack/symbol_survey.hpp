#pragma once

#include <string>

#include "analysis/trackers/pass.hpp"

namespace furrow::pack {

/// Runs the pass, and asks its symbolizer all that a report, an export, a query or `view` could ask about the
/// trace's addresses. Returns Symbolizer::encode_answers().
std::string survey_symbols(analysis::Pass& pass);

}  // namespace furrow::pack
