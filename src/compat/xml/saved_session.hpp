#pragma once

#include "control/control.hpp"
#include "relay/address.hpp"

// A session apart from any run directory: all that it takes to make it again.
namespace furrow::xml {

struct SavedSession {
    /// The name is always set. A snapshot session's output is in `snapshot_output`, not here.
    control::NewSession request;
    /// Only its scheme, channels, map channels, trackers and rotation count.
    session::Definition definition = {};
    /// Its folder is empty if there is none.
    session::SnapshotOutput snapshot_output = {};
    bool is_started = false;

    static SavedSession of(const control::Control& control);

    const std::string& name() const { return *request.name; }
    /// Sets the output for the trace, or for the snapshots of a snapshot session. Empty means none.
    void set_output(const std::string& output);
};

/// Creates all the sessions or none: if one fails, those that `replaces` has destroyed are created again.
/// Returns the warnings.
std::vector<std::string> restore(const std::vector<SavedSession>& sessions, bool replaces);

/// An output as LTTng lists it.
std::string listed_path(const std::string& output);

}  // namespace furrow::xml
