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
    /// As in Settings. It needs a relay.
    uint32_t live_timer = 0;
    std::filesystem::path default_parent = {};
    /// Where its files go, in place of the run directory.
    std::optional<std::filesystem::path> buffer_folder = {};
    std::optional<std::string> group = {};
    ctf::Format format = ctf::Format::ctf_1_8;
    bool use_counter = true;
};

/// It appears whole or not at all. Its collector is not started.
session::SessionEntry create_session(const NewSession& request);

}  // namespace furrow::control
