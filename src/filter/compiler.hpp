#pragma once

#include <string>
#include <string_view>

#include "filter/program.hpp"

namespace furrow::filter {

constexpr size_t longest_expression = 65'535;
constexpr size_t deepest_nesting = 128;

/// The bytes of a Program for an expression in the language of lttng-event-rule(7).
/// Throws a UsageError that points at the column of a mistake.
std::string compile(std::string_view expression);

/// A reference as it is typed, such as "$ctx.vtid" or "samples[2]".
std::string spell(const Program& program, const Reference& reference);

}  // namespace furrow::filter
