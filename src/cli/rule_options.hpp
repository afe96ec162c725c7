#pragma once

#include "cli/options.hpp"
#include "session/model/definition.hpp"

namespace furrow::cli {

/// The items of repeated options that each hold a list with commas.
std::vector<std::string> patterns_of(const std::vector<std::string>& lists, std::string_view option);

/// The options that narrow which events a pattern selects.
class RuleOptions {
public:
    void add_to(Options& options, Completer events);

    /// One for each pattern. Throws UsageError.
    std::vector<session::Rule> rules(const std::vector<std::string>& patterns,
                                     session::Domain domain = session::Domain::user) const;

private:
    std::vector<std::string> exclusions_;
    std::optional<std::string> filter_;
    std::optional<std::string> level_;
    std::optional<std::string> only_level_;
};

}  // namespace furrow::cli
