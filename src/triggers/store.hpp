#pragma once

#include "os/directory.hpp"
#include "triggers/trigger.hpp"

// The calling user's triggers, by name.
namespace furrow::triggers {

struct AddedTrigger {
    std::string name;
    /// Of running programs that have not applied it yet.
    std::vector<std::string> warnings;
};

/// Gives it a name if it has none. Running programs follow it when this returns.
AddedTrigger add_trigger(Trigger trigger);
/// Returns what it was.
Trigger remove_trigger(const std::string& name);

/// Sorted.
std::vector<std::string> trigger_names();
/// Throws if there is none such.
os::Directory open_trigger(const std::string& name);

Trigger read_trigger(const os::Directory& folder);
TriggerCounts read_counts(const os::Directory& folder);
void write_counts(const os::Directory& folder, const TriggerCounts& counts);

/// Starts the watchers that are not running. Returns why that failed for any.
std::vector<std::string> revive_watchers();

}  // namespace furrow::triggers
