#include "session/model/python.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "filter/compiler.hpp"
#include "os/error.hpp"
#include "text/printable.hpp"
#include "text/quantity.hpp"

namespace furrow::session {
namespace {

constexpr std::pair<std::string_view, int32_t> levels[] = {{"CRITICAL", 50}, {"ERROR", 40}, {"WARNING", 30},
                                                           {"INFO", 20},     {"DEBUG", 10}, {"NOTSET", 0}};

/// In a pattern a backslash makes any character plain; in a filter's string, only three.
std::string string_of_pattern(std::string_view pattern) {
    std::string text = "\"";
    for (size_t at = 0; at < pattern.size(); ++at) {
        const bool is_plain = pattern[at] == '\\' && at + 1 < pattern.size();
        const char letter = pattern[is_plain ? ++at : at];
        if (letter == '"' || letter == '\\' || (is_plain && letter == '*')) text += '\\';
        text += letter;
    }
    return text + '"';
}

/// The filter terms for the logger's name and level, in LTTng's order and spelling.
std::vector<std::string> tests_of(const LoggerChoice& logger) {
    std::vector<std::string> tests;
    if (logger.pattern != "*") tests.push_back("logger_name == " + string_of_pattern(logger.pattern));
    if (logger.test != LevelTest::any)
        tests.push_back(
            fmt::format("int_loglevel {} {}", logger.test == LevelTest::exactly ? "==" : ">=", logger.level));
    return tests;
}

std::string with_tests(std::string filter, const std::vector<std::string>& tests) {
    for (const std::string& test : tests)
        filter = filter.empty() ? test : fmt::format("({}) && ({})", filter, test);
    return filter;
}

}  // namespace

Rule python_rule(LoggerChoice logger) {
    if (logger.pattern.empty()) throw UsageError("the name of a logger is empty");
    if (logger.test == LevelTest::any) logger.level = 0;
    // Compile the user's filter alone first: error columns then fit, and "a) || (b" cannot escape.
    if (!logger.filter.empty()) filter::compile(logger.filter);
    Rule rule{.pattern = python_event_name, .filter = with_tests(logger.filter, tests_of(logger))};
    if (!rule.filter.empty()) filter::compile(rule.filter);
    rule.logger = std::move(logger);
    return rule;
}

std::string without_logger_tests(const LoggerChoice& logger) {
    const std::vector<std::string> tests = tests_of(logger);
    const std::string alone = with_tests("", tests);
    const std::string before(tests.size(), '(');
    const std::string after = with_tests("?", tests).substr(before.size() + 1);
    std::string_view own = logger.filter;
    while (!tests.empty() && own != alone && own.starts_with(before) && own.ends_with(after) &&
           own.size() > before.size() + after.size()) {
        const std::string_view inner = own.substr(before.size(), own.size() - before.size() - after.size());
        try {
            filter::compile(inner);
        } catch (const UsageError&) {
            // The first parenthesis and the last were no pair.
            break;
        }
        own = inner;
    }
    return own == alone ? "" : std::string(own);
}

int32_t parse_python_level(std::string_view text, std::string_view option) {
    std::string name(text);
    std::ranges::transform(name, name.begin(), [](unsigned char letter) { return std::toupper(letter); });
    for (const auto& [word, level] : levels) {
        if (name == word || name == python_level_name(level)) return level;
    }
    if (!name.empty() && std::isdigit(static_cast<unsigned char>(name[0])) != 0)
        return static_cast<int32_t>(text::parse_count(text, option, INT32_MAX));
    throw UsageError(
        fmt::format("{}: {} is not a log level of Python; they are CRITICAL, ERROR, WARNING, INFO, DEBUG, "
                    "NOTSET and numbers",
                    option, text::in_quotes(text)));
}

std::string python_level_name(int32_t level) {
    for (const auto& [word, number] : levels) {
        if (number == level) return "PYTHON_" + std::string(word);
    }
    return std::to_string(level);
}

}  // namespace furrow::session
