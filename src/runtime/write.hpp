#pragma once

#include "runtime/event_types.hpp"

namespace furrow::runtime {

/// Where an event of the runtime's own goes.
struct Audience {
    /// Null for all. An event for one session speaks for the process rather than the thread.
    const Session* session = nullptr;
    const void* caller = nullptr;
    /// Leaves out the channels that took such events already at this value of plans_published.
    uint64_t bound_after = 0;
};

/// Later chunks and snapshots repeat an event that is retained.
enum class Delivery { recorded, retained, both, both_for_addresses };

/// Like furrow_write_values().
void write_own(const EventType& type, furrow_value* values, const Audience& audience,
               Delivery delivery) noexcept;

/// Writes a retained event to one more channel, on behalf of the process. The values are for the binding's
/// filters.
void write_again(const Binding& binding, furrow_value* values,
                 std::span<const unsigned char> payload) noexcept;

// The parts of an event's path, for a caller that holds an EpochGuard and chooses among the bindings itself.
bool is_accepted(const Binding& binding, furrow_value* values, const Origin& origin) noexcept;
void record_values(const Binding& binding, const Origin& origin, const EventType& type,
                   furrow_value* values) noexcept;
/// Counts an event as lost wherever it would have gone.
void count_lost(const EventType& type) noexcept;

/// The quickest way for an event whose state is FURROW_STATE_PLAIN.
void write_plain(const furrow_event* event, furrow_value* values, const void* caller) noexcept;

}  // namespace furrow::runtime
