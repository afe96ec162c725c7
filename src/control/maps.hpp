#pragma once

#include <map>
#include <optional>

#include "os/directory.hpp"
#include "session/model/definition.hpp"

// The counters of a session's map channels, as its owner's tools see them. Each function waits for the lock
// of those.
namespace furrow::control {

/// The counters that one user or process has in one map channel, or the channel's shared ones.
struct CounterGroup {
    enum class Owner { user, process, shared };

    uint32_t map = 0;
    Owner owner = Owner::shared;
    uint32_t owner_id = 0;
    std::string owner_name = {};
    /// For each key, a count for each CPU; the shared ones have one count.
    std::map<std::string, std::vector<uint64_t>> counts = {};
    /// The increments for keys that did not fit.
    uint64_t dropped = 0;
};

/// Sorted by map channel. Each of those has its shared counters last.
std::vector<CounterGroup> read_counters(const os::Directory& session, const session::Definition& definition);

/// Moves the counts of processes that have ended to the shared counters, or drops them, and frees their
/// files.
void fold_ended_processes(const os::Directory& session, const session::Definition& definition);

void add_to_shared(const os::Directory& session, const session::Definition& definition, uint32_t map,
                   const std::string& key);

/// Sets all counts to 0.
void clear_counters(const os::Directory& session, const session::Definition& definition);

}  // namespace furrow::control
