#pragma once

#include "os/clock.hpp"
#include "session/files/store.hpp"

// How a session's collector tells the triggers of its rotations.
namespace furrow::control {

/// A trigger that wants to hear of them has an os::Spool of this name in its folder.
inline constexpr const char* rotations_spool = "rotations";

struct RotationNews {
    std::string session;
    /// The number of the chunk that is archived.
    uint64_t chunk = 0;
    /// Empty while the rotation is under way.
    std::string archive = {};
    /// Nanoseconds since 1970. It orders the notifications of different triggers.
    uint64_t time = os::read_clock(CLOCK_REALTIME);
};

/// A trigger that cannot be told does not keep the session from rotating.
void tell_triggers(const std::filesystem::path& run_directory, const RotationNews& news);

}  // namespace furrow::control
