#pragma once

#include "os/directory.hpp"
#include "triggers/model/trigger.hpp"

// The calling user's triggers, by name.
namespace furrow::triggers {

struct AddedTrigger {
    std::string name;
    /// Warnings about running programs that have not applied the trigger yet.
    std::vector<std::string> warnings;
};

/// Names the trigger if it has no name; with the name "." it stays anonymous. Running programs have applied
/// it when this returns.
AddedTrigger add_trigger(Trigger trigger);
/// Returns the trigger that was removed.
Trigger remove_trigger(const std::string& name);

/// The names are sorted.
std::vector<std::string> trigger_names();
/// Throws if there is no such trigger.
os::Directory open_trigger(const std::string& name);

/// Those that can be read.
std::vector<Trigger> all_triggers();
Trigger read_trigger(const os::Directory& folder);
TriggerCounts read_counts(const os::Directory& folder);
void write_counts(const os::Directory& folder, const TriggerCounts& counts);

/// Starts the watchers that are not running. Returns a message for each that failed to start.
std::vector<std::string> revive_watchers();

}  // namespace furrow::triggers
