#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "symbols/frame.hpp"

namespace furrow::symbols {

/// The path in the source, without hashes. Nothing unless `symbol` is in Rust's legacy or v0 mangling.
std::optional<std::string> demangle_rust(std::string_view symbol);

/// Whether the frame is code of Rust's standard library, which is linked into each program.
bool is_rusts_library(const Frame& frame);

}  // namespace furrow::symbols
