#pragma once

#include "runtime/event_types.hpp"

namespace furrow::runtime {

/// The events `lttng_ust_statedump:*`, which tell a session the process's name and what it has loaded where.
/// Under the runtime's lock.
class StateDump {
public:
    void read_environment() noexcept;

    /// Not before there is a session, since most processes never see one.
    void declare(EventTypes& types) noexcept;

    bool is_recorded_by(const Session& session) const noexcept;
    void write(const Session& session) const noexcept;

private:
    enum Event { start, procname, bin_info, build_id, debug_link, end, event_count };

    bool goes_to(Event event, const Session& session) const noexcept;
    template <typename... Values>
    void emit(Event event, const Session& session, Values... values) const noexcept;

    EventType* types_[event_count] = {};
    bool omits_name_ = false;
    bool omits_objects_ = false;
};

}  // namespace furrow::runtime
