#pragma once

#include "export/conversion.hpp"
#include "view/typed_selection.hpp"

namespace furrow::exports {

/// Becomes the `python3` on the PATH, which writes the files with pyarrow. Throws an Error if it cannot.
[[noreturn]] void write_parquet(const ConversionRequest& request, const view::TypedSelection& selection);

}  // namespace furrow::exports
