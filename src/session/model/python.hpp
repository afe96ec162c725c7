#pragma once

#include "session/model/definition.hpp"

// The Python domain. Every log record is the event lttng_python:event, so its rules are filters on that.
namespace furrow::session {

inline constexpr const char* python_event_name = "lttng_python:event";

/// Throws a UsageError if the filter has a mistake.
Rule python_rule(LoggerChoice logger);

/// The user's own part of `logger.filter`, which may hold the tests that python_rule() adds. LTTng saves
/// those, and adds them again at each load.
std::string without_logger_tests(const LoggerChoice& logger);

/// From "PYTHON_INFO", "info" or "20". Throws a UsageError that names `option`.
int32_t parse_python_level(std::string_view text, std::string_view option);

/// "PYTHON_INFO", or the number if it has no name.
std::string python_level_name(int32_t level);

}  // namespace furrow::session
