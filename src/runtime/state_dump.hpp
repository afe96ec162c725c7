#pragma once

#include "runtime/own_events.hpp"

namespace furrow::runtime {

/// Tells a session the process's name and what it has loaded where. Under the runtime's lock.
class StateDump {
public:
    void read_environment() noexcept;
    /// Writes a state dump if the session records its events and has asked for one.
    void write(const OwnEvents& events, Session& session) const noexcept;

private:
    bool omits_name_ = false;
    bool omits_objects_ = false;
};

}  // namespace furrow::runtime
