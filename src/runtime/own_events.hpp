#pragma once

#include "runtime/loaded_objects.hpp"
#include "runtime/write.hpp"

namespace furrow::runtime {

/// The events that the runtime itself writes, of the process and of what it has loaded where. Under the
/// runtime's lock.
class OwnEvents {
public:
    /// The first of each provider's events about an object is followed by its build_id and debug_link.
    enum Event {
        dump_start,
        dump_procname,
        dump_end,
        dump_bin_info,
        dump_build_id,
        dump_debug_link,
        // Only with the helper that follows libraries.
        lib_load,
        lib_build_id,
        lib_debug_link,
        lib_unload,
        dl_dlmopen,
        dl_dlopen,
        dl_build_id,
        dl_debug_link,
        dl_dlclose,
        event_count
    };

    /// Whether the helper that follows libraries is loaded.
    static bool follows_libraries() noexcept;

    /// Call it only once there is a session, since most processes never see one.
    void declare(EventTypes& types) noexcept;

    /// Whether `session`, or any session if it is null, records one of the events from `first` to `last`.
    bool are_wanted(Event first, Event last, const Session* session = nullptr) const noexcept;

    template <typename... Values>
    void write(Event event, const Audience& audience, Values... values) const noexcept {
        furrow_value list[] = {values..., {}};
        write_list(event, audience, list);
    }

    /// `event` is one that has a path. `flags` and `name_space` are for those that have them.
    void write_object(Event event, const Audience& audience, const LoadedObject& object, int flags = 0,
                      long name_space = 0) const noexcept;

private:
    void write_list(Event event, const Audience& audience, furrow_value* values) const noexcept;

    EventType* types_[event_count] = {};
};

}  // namespace furrow::runtime
