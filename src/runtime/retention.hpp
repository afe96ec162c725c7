#pragma once

#include "runtime/event_types.hpp"

namespace furrow::runtime {

/// Holds the events that a program writes only once, such as the descriptions of its parts, and gives them to
/// the channels that come later. Under the runtime's lock, apart from the static members.
class Retention {
public:
    /// The events, back to back.
    struct Entry {
        /// With this header and the padding; 0 at the end of the entries.
        std::atomic<uint32_t> size;
        uint32_t payload_size;
        /// Null until the entry is complete.
        std::atomic<const EventType*> type;
        /// The value of plans_published with which the event's plan came.
        uint64_t plan;

        unsigned char* payload() noexcept { return reinterpret_cast<unsigned char*>(this + 1); }
    };

    void read_environment() noexcept;
    /// `patterns` has commas between them. Returns false if there is no memory.
    bool add(std::string_view patterns) noexcept;

    /// Call it after the sessions have added their bindings.
    void bind(EventType& type, Plan& plan) noexcept;
    /// After new plans: gives the channels that have joined those types what they have missed. The types from
    /// number `first_new` on had no plan before.
    void catch_up(std::span<EventType* const> types, size_t first_new) noexcept;

    /// Room for a payload; null if the limit is reached, and then the event is counted. Async-signal-safe.
    static Entry* claim(size_t payload_size) noexcept;
    static bool is_full() noexcept;
    static void tell_of_limit(Session& session) noexcept;
    /// In a forked child. Returns the parent's id if events are retained, and otherwise 0.
    pid_t note_fork() noexcept;

private:
    bool selects(std::string_view name) const noexcept;
    static void replay(Entry& entry, const EventType& type, uint64_t plan) noexcept;

    /// Each ends with a comma.
    Vector<char> patterns_;
    size_t limit_ = 4U << 20U;
    bool has_bad_limit_ = false;
    /// This one's id, once events are retained. A daemon's parent may have ended before it could ask for
    /// that.
    pid_t process_ = 0;
    /// Stands for the retention in bindings.
    Channel* channel_ = nullptr;
};

}  // namespace furrow::runtime
