#pragma once

#include "runtime/event_types.hpp"

namespace furrow::runtime {

/// Where an event of the runtime's own goes.
struct Audience {
    /// Null for all. An event for one session speaks for the process rather than the thread.
    const Session* session = nullptr;
    const void* caller = nullptr;
};

/// Like furrow_write_values(), under the runtime's lock. If it `is_retained`, later chunks and snapshots
/// repeat it.
void write_own(const EventType& type, furrow_value* values, const Audience& audience,
               bool is_retained) noexcept;

}  // namespace furrow::runtime
