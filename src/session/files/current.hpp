#pragma once

#include <optional>
#include <string>

// The session that commands take when they are given none.
namespace furrow::session {

std::optional<std::string> current_session();

/// Saves the name in the run directory, or in the home folder if the run directory is unusable. `as_lttng`
/// also writes LTTng's ~/.lttngrc.
void set_current_session(const std::string& name, bool as_lttng);

/// Does nothing unless `name` is the current session.
void forget_current_session(const std::string& name, bool as_lttng);

}  // namespace furrow::session
