#include "cli/rule_options.hpp"

#include "cli/completers.hpp"
#include "filter/compiler.hpp"
#include "os/error.hpp"
#include "session/model/python.hpp"

namespace furrow::cli {

std::vector<std::string> patterns_of(const std::vector<std::string>& lists, std::string_view option) {
    std::vector<std::string> patterns;
    for (const std::string& list : lists) {
        for (std::string& pattern : session::split_patterns(list, option))
            patterns.push_back(std::move(pattern));
    }
    return patterns;
}

void RuleOptions::add_to(Options& options, Completer events) {
    options.repeated("-x,--exclude", "PATTERN", exclusions_, "Leave these events out", std::move(events));
    options.value("-f,--filter", "EXPR", filter_, "Only events for which this holds, such as 'total > 100'");
    options.value("--loglevel", "LEVEL", level_, "Only events at least this severe, such as WARNING or INFO",
                  completers::log_levels);
    options.value("--loglevel-only", "LEVEL", only_level_, "Only events of exactly this level",
                  completers::log_levels);
    options.exclude("--loglevel", {"--loglevel-only"});
}

std::vector<session::Rule> RuleOptions::rules(const std::vector<std::string>& patterns) const {
    session::Rule common{.pattern = "", .exclusions = patterns_of(exclusions_, "--exclude")};
    if (level_) common.least_severe = session::parse_log_level(*level_, "--loglevel");
    if (only_level_)
        common.most_severe = common.least_severe = session::parse_log_level(*only_level_, "--loglevel-only");
    if (filter_) {
        filter::compile(*filter_);
        common.filter = *filter_;
    }
    std::vector<session::Rule> rules(patterns.size(), common);
    for (size_t index = 0; index < patterns.size(); ++index) rules[index].pattern = patterns[index];
    return rules;
}

std::vector<session::Rule> RuleOptions::python_rules(const std::vector<std::string>& patterns) const {
    if (!exclusions_.empty())
        throw UsageError("--exclude is not for Python's loggers; try --filter 'logger_name != \"NAME\"'");
    session::LoggerChoice logger{.filter = filter_.value_or("")};
    if (level_ || only_level_) {
        logger.test = level_ ? session::LevelTest::at_least : session::LevelTest::exactly;
        logger.level = level_ ? session::parse_python_level(*level_, "--loglevel")
                              : session::parse_python_level(*only_level_, "--loglevel-only");
    }
    std::vector<session::Rule> rules;
    for (const std::string& pattern : patterns) {
        logger.pattern = pattern;
        rules.push_back(session::python_rule(logger));
    }
    return rules;
}

}  // namespace furrow::cli
