#pragma once

#include "session/model/definition.hpp"

// The rules and levels of the domains of loggers.
namespace furrow::session {

/// Throws a UsageError if the filter has a mistake.
Rule logger_rule(LoggerChoice logger);

/// A rule of any domain, from what a user says of it. Throws a UsageError.
Rule rule_for(const LoggerChoice& wanted, std::vector<std::string> exclusions = {});

/// The user's own part of `logger.filter`, which may hold the tests that logger_rule() adds. LTTng saves
/// those, and adds them again at each load.
std::string without_logger_tests(const LoggerChoice& logger);

/// From "PYTHON_INFO", "info" or "20", in any domain. Throws a UsageError that names `option`.
int32_t parse_level(Domain domain, std::string_view text, std::string_view option);

/// Such as "PYTHON_INFO" or "TRACE_INFO", or the number if it has no name.
std::string level_name(Domain domain, int32_t level);

}  // namespace furrow::session
