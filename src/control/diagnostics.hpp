#pragma once

#include <filesystem>
#include <functional>

#include "collector/report.hpp"
#include "session/model/definition.hpp"

// What a user should know about a recording, in sentences.
namespace furrow::control {

/// The options to suggest after a loss, which differ between `furrow record` and a session.
struct Remedies {
    std::function<std::string(const session::Channel&, uint64_t bytes)> buffer_size;
    std::string lossless;
    std::filesystem::path buffer_folder;

    static Remedies for_session(std::filesystem::path buffer_folder);
};

struct Diagnostics {
    /// Rules that select no event, filters on fields that do not exist, and notices from programs.
    std::vector<std::string> warnings = {};
    /// For each cause of loss: how many events, why, and what to change.
    std::vector<std::string> losses = {};
    /// Why part of the trace could not be written.
    std::vector<std::string> failures = {};
};

Diagnostics explain(const collector::Report& report, const session::Definition& definition,
                    const Remedies& remedies);

/// Whether any program has events of its own, beyond the state dump.
bool has_tracepoints(const collector::Report& report);

}  // namespace furrow::control
