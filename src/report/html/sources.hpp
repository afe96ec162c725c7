#pragma once

#include "report/html/labels.hpp"

namespace furrow::report::html {

/// The files as JSON, with up to `capacity` bytes of the text around their lines. `recorded_at` is in
/// nanoseconds since the epoch.
void write_sources(io::JsonWriter& json, const std::vector<SourceFile>& files, size_t capacity,
                   int64_t recorded_at);

}  // namespace furrow::report::html
