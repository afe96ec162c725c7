#include "cli/rule_options.hpp"

#include "cli/completers.hpp"
#include "filter/compiler.hpp"
#include "os/error.hpp"
#include "session/model/logging.hpp"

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

std::vector<session::Rule> RuleOptions::rules(const std::vector<std::string>& patterns,
                                              session::Domain domain) const {
    session::LoggerChoice wanted{.filter = filter_.value_or(""), .domain = domain};
    if (filter_) filter::compile(*filter_);
    if (level_ || only_level_) {
        wanted.test = level_ ? session::LevelTest::at_least : session::LevelTest::exactly;
        wanted.level = level_ ? session::parse_level(domain, *level_, "--loglevel")
                              : session::parse_level(domain, *only_level_, "--loglevel-only");
    }
    std::vector<session::Rule> rules;
    for (const std::string& pattern : patterns) {
        wanted.pattern = pattern;
        rules.push_back(session::rule_for(wanted, patterns_of(exclusions_, "--exclude")));
    }
    return rules;
}

}  // namespace furrow::cli
