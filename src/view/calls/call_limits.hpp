#pragma once

#include <set>

#include "analysis/trackers/pass.hpp"

namespace furrow::view {

/// Which calls are shown.
struct CallLimits {
    /// In nanoseconds.
    uint64_t min_duration = 0;
    /// An outermost call, or the outermost of `under`, has the depth 1.
    uint64_t max_depth = UINT64_MAX;
    /// Patterns of functions.
    std::vector<std::string> under = {};
    std::vector<std::string> except = {};
};

/// Gives each function its short name, and says which patterns it matches.
class FunctionChoice {
public:
    struct Function {
        /// Safe for a terminal.
        std::string name;
        bool is_root = false;
        bool is_excepted = false;
    };

    FunctionChoice(analysis::Pass& pass, const CallLimits& limits) : pass_(pass), limits_(limits) {}

    /// The reference lasts until the next call.
    const Function& operator[](analysis::LocationId function);
    /// Warnings of the patterns that none of the functions so far has matched.
    std::vector<std::string> find_misses() const;

private:
    analysis::Pass& pass_;
    const CallLimits& limits_;
    /// By location id. The name of one that has not been met is empty.
    std::vector<Function> functions_;
    std::set<std::string> matched_patterns_;
};

}  // namespace furrow::view
