#pragma once

#include "runtime/event_types.hpp"

namespace furrow::runtime {

/// Like furrow_write_values(), for an event of the runtime's own that is meant for one session.
void write_to_session(const EventType& type, furrow_value* values, const Session& session) noexcept;

}  // namespace furrow::runtime
