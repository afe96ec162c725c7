#pragma once

#include <optional>
#include <string>

// The session that commands take when they are given none.
namespace furrow::session {

std::optional<std::string> current_session();

/// It is kept in the run directory, or in the home folder if that is another user's. `as_lttng` also writes
/// LTTng's own file there.
void set_current_session(const std::string& name, bool as_lttng);

/// Does nothing unless that is the current one.
void forget_current_session(const std::string& name, bool as_lttng);

}  // namespace furrow::session
