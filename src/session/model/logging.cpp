#include "session/model/logging.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "filter/compiler.hpp"
#include "os/error.hpp"
#include "text/printable.hpp"
#include "text/quantity.hpp"

namespace furrow::session {
namespace {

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
        tests.push_back(fmt::format(
            "int_loglevel {} {}",
            logger.test == LevelTest::exactly ? "==" : facts_of(logger.domain).more_severe, logger.level));
    return tests;
}

std::string with_tests(std::string filter, const std::vector<std::string>& tests) {
    for (const std::string& test : tests)
        filter = filter.empty() ? test : fmt::format("({}) && ({})", filter, test);
    return filter;
}

}  // namespace

Rule logger_rule(LoggerChoice logger) {
    if (logger.pattern.empty()) throw UsageError("the name of a logger is empty");
    if (logger.test == LevelTest::any) logger.level = 0;
    // Compile the user's filter alone first: error columns then fit, and "a) || (b" cannot escape.
    if (!logger.filter.empty()) filter::compile(logger.filter);
    Rule rule{.pattern = facts_of(logger.domain).event,
              .filter = with_tests(logger.filter, tests_of(logger))};
    if (!rule.filter.empty()) filter::compile(rule.filter);
    rule.logger = std::move(logger);
    return rule;
}

Rule rule_for(const LoggerChoice& wanted, std::vector<std::string> exclusions) {
    if (wanted.domain != Domain::user) {
        if (!exclusions.empty())
            throw UsageError("loggers cannot be excluded by name; try the filter 'logger_name != \"NAME\"'");
        return logger_rule(wanted);
    }
    if (!wanted.filter.empty()) filter::compile(wanted.filter);
    Rule rule{.pattern = wanted.pattern, .exclusions = std::move(exclusions), .filter = wanted.filter};
    rule.choose_levels(wanted.test, wanted.level);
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

int32_t parse_level(Domain domain, std::string_view text, std::string_view option) {
    if (domain == Domain::user) return parse_log_level(text, option);
    std::string name(text);
    std::ranges::transform(name, name.begin(), [](unsigned char letter) { return std::toupper(letter); });
    std::string known;
    for (const auto& [word, level] : facts_of(domain).levels) {
        if (name == word || name == level_name(domain, level)) return level;
        known += fmt::format("{}{}", known.empty() ? "" : ", ", word);
    }
    if (!name.empty() && std::isdigit(static_cast<unsigned char>(name[0])) != 0)
        return static_cast<int32_t>(text::parse_count(text, option, INT32_MAX));
    throw UsageError(fmt::format("{}: {} is not a log level of {}; they are {} and numbers", option,
                                 text::in_quotes(text), facts_of(domain).title, known));
}

std::string level_name(Domain domain, int32_t level) {
    if (domain == Domain::user) return log_level_name(level);
    for (const auto& [word, number] : facts_of(domain).levels) {
        if (number == level) return fmt::format("{}_{}", facts_of(domain).xml_name, word);
    }
    return std::to_string(level);
}

}  // namespace furrow::session
