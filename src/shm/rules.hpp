#pragma once

#include "filter/wildcard.hpp"
#include "shm/blob.hpp"

namespace furrow::shm {

/// Whether a rule of `config` is about an event, enabled or not. Programs and tools must agree on this.
inline bool selects(const Blob& config, const RuleConfig& rule, std::string_view name,
                    int32_t level) noexcept {
    if (level < rule.most_severe || level > rule.least_severe) return false;
    if (!filter::matches_wildcard(config[rule.pattern], name)) return false;
    for (const Text exclusion : config[rule.exclusions]) {
        if (filter::matches_wildcard(config[exclusion], name)) return false;
    }
    return true;
}

}  // namespace furrow::shm
