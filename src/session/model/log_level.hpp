#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace furrow::session {

inline constexpr int32_t least_severe_level = 14;

/// Parses "TRACE_INFO", "info" or "6". Throws a UsageError that names `option`.
int32_t parse_log_level(std::string_view text, std::string_view option);

/// Returns a name such as "TRACE_INFO".
std::string log_level_name(int32_t level);

}  // namespace furrow::session
