#pragma once

#include "cli/completion.hpp"

// The names that completions look up when they are asked. Each may throw an Error.
namespace furrow::cli::completers {

Words sessions();
Words triggers();
Words log_levels();
/// The ids of the running programs.
Words processes();

/// Without a name, these are about the current session.
Words channels(const std::optional<std::string>& session);
Words rules(const std::optional<std::string>& session);

/// Those of the running programs. With the names of events come patterns such as "shop:*".
Words running_events();
/// Those of these traces, or else of the latest recording.
Words recorded_events(const Words& traces);

}  // namespace furrow::cli::completers
