#pragma once

#include <functional>

#include "collector/collector.hpp"
#include "session/definition.hpp"

// What a user should know about a recording, in sentences.
namespace furrow::session {

/// How to ask for a remedy, which differs between `furrow record` and a session.
struct Remedies {
    std::function<std::string(uint64_t bytes)> buffer_size;
    std::string lossless;
    std::filesystem::path buffer_folder;
};

/// One for each cause of loss: how many events, why, and what to change.
std::vector<std::string> explain_losses(const collector::Report& report, const Channel& channel,
                                        const Remedies& remedies);

/// One for each of the channel's rules that selected no event, with the nearest name.
std::vector<std::string> explain_idle_rules(const collector::Report& report, const Channel& channel);

}  // namespace furrow::session
