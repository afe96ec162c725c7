#pragma once

#include "ctf/trace_class.hpp"
#include "session/files/store.hpp"

namespace furrow::control {

struct NewSession {
    std::optional<std::string> name = {};
    bool takes_snapshots = false;
    bool has_output = true;
    /// A folder, or the URL of a relay. By default a dated folder in `default_parent`.
    std::optional<std::filesystem::path> output = {};
    /// In microseconds, as in Settings. A live session needs a relay.
    uint32_t live_timer = 0;
    std::filesystem::path default_parent = {};
    /// The folder for the session's files (--shm-path), in place of the run directory.
    std::optional<std::filesystem::path> buffer_folder = {};
    std::optional<std::string> group = {};
    ctf::Format format = ctf::Format::ctf_1_8;
    bool use_counter = true;
    /// As in Definition.
    bool is_native = false;
    std::vector<std::string> contexts = {};
    uint32_t profile_rate = 0;
};

/// Creates the session atomically. It does not start the collector.
session::SessionEntry create_session(const NewSession& request);

}  // namespace furrow::control
