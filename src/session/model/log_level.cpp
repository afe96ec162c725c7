#include "session/model/log_level.hpp"

#include <algorithm>
#include <array>

#include "os/error.hpp"
#include "text/nearest.hpp"
#include "text/printable.hpp"

namespace furrow::session {
namespace {

const std::array<std::string, least_severe_level + 1> names{
    "EMERG",        "ALERT",      "CRIT",           "ERR",           "WARNING",
    "NOTICE",       "INFO",       "DEBUG_SYSTEM",   "DEBUG_PROGRAM", "DEBUG_PROCESS",
    "DEBUG_MODULE", "DEBUG_UNIT", "DEBUG_FUNCTION", "DEBUG_LINE",    "DEBUG"};

}  // namespace

int32_t parse_log_level(std::string_view text, std::string_view option) {
    std::string name(text);
    std::transform(name.begin(), name.end(), name.begin(),
                   [](unsigned char letter) { return std::toupper(letter); });
    for (const std::string_view prefix : {"TRACE_", "FURROW_LEVEL_", "LTTNG_UST_TRACEPOINT_LOGLEVEL_"}) {
        if (name.starts_with(prefix)) name.erase(0, prefix.size());
    }
    if (name == "DEFAULT") name = "DEBUG_LINE";
    for (int32_t level = 0; level <= least_severe_level; ++level) {
        // LTTng takes the debug levels without their first word too.
        if (name == names[level] || "DEBUG_" + name == names[level] || name == std::to_string(level))
            return level;
    }
    const std::string hint = text::suggestion(name, names);
    throw UsageError(std::string(option) + ": " + text::in_quotes(text) + " is not a log level" +
                     (hint.empty()
                          ? "; they are EMERG, ALERT, CRIT, ERR, WARNING, NOTICE, INFO, DEBUG_SYSTEM to "
                            "DEBUG_LINE, and DEBUG"
                          : hint));
}

std::string log_level_name(int32_t level) {
    return "TRACE_" + names[std::clamp(level, 0, least_severe_level)];
}

}  // namespace furrow::session
