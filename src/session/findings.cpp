#include "session/findings.hpp"

#include <fmt/core.h>

#include "filter/wildcard.hpp"
#include "text/nearest.hpp"
#include "text/printable.hpp"
#include "text/quantity.hpp"

namespace furrow::session {
namespace {

using collector::Loss;

std::string reason_for(Loss cause, const collector::Report& report, const Channel& channel,
                       const Remedies& remedies) {
    const uint64_t size = channel.buffer_size();
    const auto larger = [&](uint64_t bytes) {
        return remedies.buffer_size(std::min<uint64_t>(bytes, shm::largest_lane));
    };
    switch (cause) {
        case Loss::full:
            if (channel.patience == shm::wait_forever)
                return "the buffers were full while no collector was running";
            return fmt::format(
                "the program wrote faster than the trace could be saved, and filled its {} buffers; try {} "
                "or {}",
                text::format_size(size), larger(size * 4), remedies.lossless);
        case Loss::too_large: {
            const uint64_t needed = report.largest_refused + report.largest_refused / 8;
            return fmt::format("too large for a buffer of {} (the largest took {}); {}",
                               text::format_size(size), text::format_size(report.largest_refused),
                               needed > shm::largest_lane
                                   ? "no buffer can be that large"
                                   : "try " + larger(std::max(std::bit_ceil(needed), size * 2)));
        }
        case Loss::no_memory:
            return fmt::format(
                "there was no room for the buffers in {}, or in the program's address space; make room, or "
                "try {}",
                remedies.buffer_folder.string(), larger(std::max<uint64_t>(size / 16, 64U << 10U)));
        case Loss::lanes_busy:
            return "all the spare buffers were held by threads that were not running; try " +
                   remedies.lossless;
        case Loss::undescribed:
            return fmt::format(
                "the program could not describe them in {}, which was full or out of its reach",
                remedies.buffer_folder.string());
        case Loss::overwritten:
            return "newer events took their place; " + larger(size * 4) + " would keep more";
        case Loss::damaged: return "a program wrote over the buffers, so the true number may differ";
        case Loss::unwritable: return "the trace could not be written";
    }
    return "";
}

}  // namespace

std::vector<std::string> explain_losses(const collector::Report& report, const Channel& channel,
                                        const Remedies& remedies) {
    std::vector<std::string> sentences;
    for (size_t index = 0; index < collector::loss_count; ++index) {
        if (report.tally.losses[index] == 0) continue;
        sentences.push_back(text::count_of(report.tally.losses[index], "event") +
                            " lost: " + reason_for(static_cast<Loss>(index), report, channel, remedies));
    }
    return sentences;
}

std::vector<std::string> explain_idle_rules(const collector::Report& report, const Channel& channel) {
    std::vector<std::string> names;
    names.reserve(report.events.size());
    for (const auto& [name, level] : report.events) names.push_back(name);
    const auto first_match = [&](auto matches) {
        return std::find_if(report.events.begin(), report.events.end(), matches);
    };
    const auto has_match = [&](const std::string& pattern) {
        return std::any_of(names.begin(), names.end(),
                           [&](auto& name) { return filter::matches_wildcard(pattern, name); });
    };

    std::vector<std::string> sentences;
    std::set<std::string> exclusions;
    for (const Rule& rule : channel.rules) {
        if (!rule.enabled) continue;
        exclusions.insert(rule.exclusions.begin(), rule.exclusions.end());
        const std::string pattern = text::in_quotes(rule.pattern);
        const auto named = first_match([&](const auto& event) { return rule.matches_name(event.first); });
        const auto selected = first_match([&](const auto& event) {
            return rule.matches_name(event.first) && rule.matches_level(event.second);
        });
        if (selected != report.events.end()) continue;
        if (named != report.events.end()) {
            sentences.push_back(fmt::format("{} matched no event of the chosen log level; {} has {}", pattern,
                                            text::in_quotes(named->first), log_level_name(named->second)));
        } else if (has_match(rule.pattern)) {
            sentences.push_back(pattern + " matched only events that are excluded");
        } else {
            sentences.push_back(pattern + " matched no event" + text::suggestion(rule.pattern, names));
        }
    }
    for (const std::string& exclusion : exclusions) {
        if (names.empty() || has_match(exclusion)) continue;
        sentences.push_back("the exclusion " + text::in_quotes(exclusion) + " matched no event" +
                            text::suggestion(exclusion, names));
    }
    return sentences;
}

}  // namespace furrow::session
