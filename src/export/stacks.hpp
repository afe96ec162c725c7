#pragma once

#include "export/conversion.hpp"

// The formats that hold sums by stack, and no times.
namespace furrow::exports {

void write_folded_stacks(analysis::Pass& pass, const ConversionRequest& request);
void write_pprof_stacks(analysis::Pass& pass, const ConversionRequest& request);

}  // namespace furrow::exports
