#pragma once

#include <span>
#include <string>
#include <string_view>

#include "symbols/frame.hpp"

namespace furrow::symbols {

/// In lower case, as build ids are written.
std::string to_hexadecimal(std::string_view bytes);

/// The name as it is in the source, without a symbol's version or the suffix of a compiler's clone.
std::string demangle(std::string_view symbol);

/// The name of a template's instance starts with its return type.
std::string_view without_return_type(std::string_view function);

/// A demangled name without its return type and its parameters.
std::string_view bare_name(std::string_view function);

/// What follows the last slash.
std::string_view base_name(std::string_view path);

bool is_runtime_library(std::string_view path);
/// Whether it lies where a distribution's packages put their files.
bool is_packaged(std::string_view path);
/// `allocators` are as in SearchOptions.
Author author_of(const Frame& frame, bool is_in_system_program = false,
                 std::span<const std::string> allocators = {});

}  // namespace furrow::symbols
