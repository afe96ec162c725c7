#pragma once

#include <map>

#include "session/files/shared_files.hpp"
#include "session/files/store.hpp"
#include "triggers/model/trigger.hpp"

namespace furrow::triggers {

/// Carries out a trigger's actions, and keeps its counts. The caller holds the lock of the trigger's folder.
class Actions {
public:
    explicit Actions(const session::SessionEntry& entry);

    const os::Directory& folder() const noexcept { return folder_; }
    const Trigger& trigger() const noexcept { return trigger_; }
    TriggerCounts& counts() noexcept { return counts_; }
    /// False once the trigger is being removed.
    bool is_wanted() const;
    bool notifies_at(uint64_t match) const;

    /// Acts on the matches that have not been counted yet, up to number `last`. Those that lack a
    /// notification count as skipped.
    void fire(uint64_t last, std::map<uint64_t, Notification> notifications);
    void save() const;

private:
    void carry_out(const Action& action, Notification* notification, ActionCounts& counts);

    std::filesystem::path run_directory_;
    os::Directory folder_;
    session::StatusPage status_;
    Trigger trigger_;
    TriggerCounts counts_;
};

}  // namespace furrow::triggers
