#pragma once

#include "control/creation.hpp"
#include "control/mailbox.hpp"
#include "os/clock.hpp"
#include "os/error.hpp"
#include "session/files/shared_files.hpp"
#include "session/files/store.hpp"
#include "session/model/edits.hpp"
#include "session/model/names.hpp"

namespace furrow::control {

/// The collector cannot be started, or does not take a request.
class CollectorError : public Error {
public:
    using Error::Error;
};

/// Starts a session's collector process, or a trigger's watcher, and waits until it is ready.
void start_collector(const session::SessionEntry& entry);

/// A session, for one command at a time: the constructor waits for the session's lock. Every change has
/// reached the running programs when its method returns, other than those named in the Diagnostics.
class Control {
public:
    explicit Control(session::SessionEntry entry);

    const session::SessionEntry& entry() const noexcept { return entry_; }
    const session::Settings& settings() const noexcept { return settings_; }
    const session::Definition& definition() const noexcept { return definition_; }
    const os::Directory& folder() const noexcept { return folder_; }
    bool is_recording() const noexcept;
    /// The collector's process id, or 0 if none is running.
    pid_t collector_id() const noexcept;

    /// Starts the collector if there is none. Returns false if only root could.
    bool ensure_collector();

    session::Editor edit() const;
    Diagnostics apply(const session::Editor& editor);

    Diagnostics start();
    Reply stop();
    /// Asks the collector for its counts. If it does not answer, the reply has only a warning.
    Reply report();
    Reply rotate();
    void clear();
    /// Frees the memory of the events in a channel that are `age` microseconds old. Returns how many bytes
    /// that was.
    uint64_t reclaim(const std::string& channel, uint64_t age);
    void regenerate_metadata();
    Diagnostics dump_state();

    /// What `wanted` leaves empty comes from the session's output.
    Reply take_snapshot(session::SnapshotOutput wanted);
    /// Adds the output with a new id, and with a default name if it has none.
    const session::SnapshotOutput& add_snapshot_output(session::SnapshotOutput output);
    void delete_snapshot_output(const std::string& id_or_name);
    /// These throw what take_snapshot() and add_snapshot_output() would, whatever the output.
    void require_snapshots() const;
    void require_free_snapshot_output() const;
    /// Throws for a member of the tracing group. `action` is such as "choose a folder".
    void require_owner(const char* action) const;

    /// Ends and deletes a session. One that is too damaged to open is deleted too, and its events are lost.
    static Reply destroy(const session::SessionEntry& entry);

private:
    Reply ask(Request request, uint64_t timeout = 30 * os::second);
    Reply wait_for_reply(const Request& request, uint64_t timeout);
    void note_untold_change() const;
    void change_to(session::Definition definition, bool will_record);
    std::vector<std::string> ring();
    void require_started() const;

    session::SessionEntry entry_;
    os::Directory folder_;
    os::File lock_;
    session::Settings settings_;
    session::Definition definition_;
    session::StatusPage status_;
    Mailbox mailbox_;
};

}  // namespace furrow::control
