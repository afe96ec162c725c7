#include "control/control.hpp"

#include <fmt/core.h>

#include "control/programs.hpp"
#include "control/snapshots.hpp"
#include "os/futex.hpp"
#include "os/host.hpp"
#include "os/process.hpp"
#include "os/step.hpp"
#include "relay/address.hpp"
#include "session/files/latest.hpp"
#include "session/files/run_directory.hpp"
#include "session/files/session_folder.hpp"
#include "session/files/versions.hpp"
#include "shm/status.hpp"
#include "text/printable.hpp"

namespace furrow::control {
namespace {

using Kind = Request::Kind;

constexpr const char* untold_file = "untold";

/// Another command has destroyed the session while we waited for it.
class Destroyed : public Error {
public:
    explicit Destroyed(const session::SessionEntry& entry)
        : Error("there is no session " + text::in_quotes(entry.name), ErrorCode::no_such_session) {}
};

bool is_gone(const session::SessionEntry& entry) {
    std::error_code error;
    return !std::filesystem::exists(std::filesystem::symlink_status(entry.path(), error));
}

os::Directory open_folder(const session::SessionEntry& entry) {
    if (is_gone(entry)) throw Destroyed(entry);
    os::Directory folder(entry.path());
    session::require_version(folder);
    return folder;
}

os::File lock_session(const os::Directory& folder, const session::SessionEntry& entry) {
    try {
        os::File lock = folder.subdirectory("control").lock();
        if (folder.exists()) return lock;
    } catch (const SystemError&) {
        if (folder.exists() && !is_gone(entry)) throw;
    }
    throw Destroyed(entry);
}

/// A relay makes a new folder for each session, unless it is given a path.
bool is_same_output(const std::string& first, const std::string& second) {
    if (relay::is_url(first)) return first == second && !relay::Address::parse(first).path.empty();
    std::error_code error;
    return std::filesystem::equivalent(first, second, error);
}

/// Of two sessions with one output, only one can be started. Each has published that it is, before it looks
/// here.
void require_unused(const session::SessionEntry& own, const std::string& output) {
    for (const session::SessionEntry& other : session::list_sessions()) {
        const std::optional<FoundDefinition> found =
            other.path() == own.path() ? std::nullopt : find_definition(other.path());
        try {
            if (!found || !found->definition.has_started ||
                !is_same_output(output, session::read_settings(os::Directory(other.path())).output))
                continue;
        } catch (const Error&) {
            continue;
        }
        throw Error("the session " + other.name + " writes to " + output +
                    "; destroy it, or choose another folder");
    }
}

void append(std::vector<std::string>& to, const std::vector<std::string>& more) {
    to.insert(to.end(), more.begin(), more.end());
}

}  // namespace

void start_collector(const session::SessionEntry& entry) {
    const std::filesystem::path program = os::installation_prefix() / "bin" / "furrow";
    os::start_daemon([&] {
        // The collector must not load the helpers that are meant for traced programs.
        unsetenv("LD_PRELOAD");
        execl(program.c_str(), "furrow", "collector", entry.run_directory.c_str(), entry.name.c_str(),
              nullptr);
        throw SystemError("cannot run " + program.string());
    });
}

Control::Control(session::SessionEntry entry)
    : entry_(std::move(entry)),
      folder_(open_folder(entry_)),
      lock_(lock_session(folder_, entry_)),
      settings_(session::read_settings(folder_)),
      definition_(session::decompile(session::ConfigFile(folder_).blob())),
      status_(folder_, entry_.is_own ? O_RDWR : O_RDONLY),
      mailbox_(folder_, Mailbox::End::command) {
    if (folder_.subdirectory("control").status(untold_file)) ring();
}

/// Leaves a marker file until ring(). If this command is killed before it rings, the next command does.
void Control::note_untold_change() const {
    folder_.subdirectory("control").open(untold_file, O_RDONLY | O_CREAT, 0644);
}

// Sequentially consistent, here and below: a command is in no hurry.
bool Control::is_recording() const noexcept { return status_->recording.load() != 0; }

pid_t Control::collector_id() const noexcept {
    return shm::collector_is_alive(*status_) ? status_->collector_pid.load() : 0;
}

bool Control::ensure_collector() {
    if (shm::collector_is_alive(*status_)) return true;
    if (!entry_.is_own) return false;
    try {
        start_collector(entry_);
    } catch (const SystemError&) {
        // The new process was killed, or resources are short just now. The caller tries again.
    } catch (const Error& error) {
        // A collector that a killed command started may have come first.
        if (!shm::collector_is_alive(*status_))
            throw CollectorError(
                fmt::format("cannot start the collector of session {}: {}", entry_.name, error.what()));
    }
    return true;
}

Reply Control::wait_for_reply(const Request& request, uint64_t timeout) {
    constexpr int max_restarts = 20;
    constexpr uint64_t timeout_if_stopped = os::second;
    const uint64_t start = os::monotonic_now();
    const auto fail = [&](const std::string& how) {
        throw CollectorError(fmt::format("the collector of session {} {}", entry_.name, how));
    };
    int restarts = 0;
    for (uint64_t pause = 100 * os::microsecond;; pause = std::min(pause * 2, 10 * os::millisecond)) {
        // Read before the reply: a collector that exits has written its reply first.
        const pid_t collector = collector_id();
        Reply reply = mailbox_.reply();
        if (reply.serial == request.serial && reply.is_done) return reply;
        const uint64_t waited = os::monotonic_now() - start;
        if (collector == 0) {
            if (is_gone(entry_)) {
                if (request.kind == Kind::finish) return {};
                throw Destroyed(entry_);
            }
            if (++restarts > max_restarts) fail("keeps ending");
            if (!ensure_collector())
                fail("is not running; any command of root's, or lttng-sessiond, starts it");
        } else if (waited > timeout_if_stopped && os::is_stopped(collector)) {
            fail(fmt::format("(process {}) is stopped; let it go on, or kill it and another takes over",
                             collector));
        } else if (waited > timeout && reply.serial != request.serial) {
            const bool is_streamed = !settings_.output.empty() && !settings_.has_local_output();
            fail(fmt::format("(process {}) does not answer; {}", collector,
                             is_streamed ? "it may be sending a backlog to a slow relay, so try again later"
                                         : "if you kill it, another takes over"));
        }
        // Wake it on every pass, since it may have been about to sleep at the last one.
        os::futex_wake(&status_->collector_sleeps);
        os::sleep_for(pause);
    }
}

Reply Control::ask(Request request, uint64_t timeout) {
    request.serial = os::random_number();
    mailbox_.send(request);
    FURROW_STEP("command.request_sent");
    try {
        Reply reply = wait_for_reply(request, timeout);
        if (reply.error.empty()) return reply;
        if (request.kind != Kind::finish) throw Error(reply.error);
        reply.diagnostics.failures.push_back(reply.error);
        return reply;
    } catch (const CollectorError&) {
        // Withdraw the request: the user is told that it failed, so it must not run later.
        mailbox_.send(Request{});
        throw;
    }
}

std::vector<std::string> Control::ring() {
    bool has_rung = false;
    try {
        if (!entry_.is_own) has_rung = ask({.kind = Kind::ring, .rings_doorbells = true}).is_done;
    } catch (const CollectorError&) {
        // Programs also look at root's doorbell now and then, and the group can ring that.
    }
    const os::Directory run_directory(entry_.run_directory);
    std::vector<std::string> silent =
        has_rung ? wait_for_programs(run_directory) : ring_and_wait(run_directory);
    folder_.subdirectory("control").remove(untold_file);
    return silent;
}

session::Editor Control::edit() const {
    return {definition_, settings_, session::default_buffer_size(folder_.path())};
}

void Control::change_to(session::Definition definition, bool will_record) {
    if (will_record) note_untold_change();
    for (session::Channel& channel : definition.channels)
        channel.sealed = channel.sealed || (will_record && !channel.rules.empty());
    if (session::compile(definition) != session::compile(definition_)) session::publish(folder_, definition);
    FURROW_STEP("command.config_published");
    definition_ = std::move(definition);
}

Diagnostics Control::apply(const session::Editor& editor) {
    ensure_collector();
    change_to(editor.definition(), is_recording());
    Diagnostics diagnostics;
    if (entry_.is_own && has_java_rules(definition_))
        diagnostics.warnings = reach_agents(os::Directory(entry_.run_directory));
    if (is_recording()) append(diagnostics.warnings, ring());
    // Wake the collector, so that it picks up new timers and schedules.
    os::futex_wake(&status_->collector_sleeps);
    append(diagnostics.warnings, editor.warnings());
    return diagnostics;
}

Diagnostics Control::start() {
    if (definition_.channels.empty() && definition_.map_channels.empty() && definition_.profile_rate == 0)
        throw Error("the session has no channel; 'enable-event' makes one", ErrorCode::no_channels);
    session::Definition former = definition_;
    session::Definition started = definition_;
    started.has_started = true;
    started.add_profile_channels(session::default_buffer_size(entry_.path()));
    change_to(std::move(started), true);
    Reply reply;
    try {
        if (!former.has_started) require_unused(entry_, settings_.output);
        reply = ask({Kind::start});
    } catch (const CollectorError&) {
        throw;
    } catch (const Error&) {
        // No program has joined, so what was sealed for them can change again.
        if (status_->dump_serial.load() == 0) {
            change_to(std::move(former), false);
            ask({Kind::start_over});
        }
        throw;
    }
    Diagnostics diagnostics;
    if (entry_.is_own && has_java_rules(definition_))
        diagnostics.warnings = reach_agents(os::Directory(entry_.run_directory));
    if (settings_.has_local_output() && entry_.is_own) session::remember_latest(settings_.output);
    append(diagnostics.warnings, ring());
    // The programs have joined by now, and can be found.
    if (definition_.profile_rate != 0)
        append(diagnostics.warnings, ask({Kind::profile}).diagnostics.warnings);
    // Only their owner can list the buffers.
    if (entry_.is_own)
        append(diagnostics.warnings, session::foreign_programs(folder_.subdirectory("buffers").names()));
    if (!reply.folder.empty())
        diagnostics.warnings.push_back("the earlier trace in " + settings_.output + " is now in " +
                                       reply.folder);
    return diagnostics;
}

Reply Control::stop() {
    // Clear the flag here, so that programs stop even if the collector is stuck.
    if (entry_.is_own) status_->recording.store(0);
    FURROW_STEP("command.stopped");
    std::vector<std::string> silent = entry_.is_own ? ring() : std::vector<std::string>();
    Reply reply = ask({Kind::stop});
    append(reply.diagnostics.warnings, entry_.is_own ? silent : ring());
    return reply;
}

Reply Control::report() {
    try {
        return ask({Kind::report}, 3 * os::second);
    } catch (const CollectorError& error) {
        return {.diagnostics = {.warnings = {error.what()}}};
    }
}

void Control::require_started() const {
    if (status_->dump_serial.load() == 0)
        throw Error("the session " + entry_.name + " has never been started", ErrorCode::never_started);
}

void Control::require_snapshots() const {
    if (!settings_.output.empty())
        throw Error("the session " + entry_.name + " was not created with --snapshot",
                    ErrorCode::takes_no_snapshots);
}

void Control::require_owner(const char* action) const {
    if (!entry_.is_own)
        throw Error(fmt::format("only root can {} for its session {}", action, entry_.name),
                    ErrorCode::no_permission);
}

Reply Control::rotate() {
    session::require_rotation(settings_);
    require_started();
    return ask({Kind::rotate});
}

void Control::clear() { ask({Kind::clear}); }

uint64_t Control::reclaim(const std::string& channel, uint64_t age) {
    const uint32_t number = edit().number_of(channel);
    return ask({.kind = Kind::reclaim, .channel = number, .age = age}).number;
}

void Control::regenerate_metadata() {
    require_started();
    ask({Kind::regenerate_metadata});
}

Diagnostics Control::dump_state() {
    if (!is_recording())
        throw Error("the session " + entry_.name + " is not started", ErrorCode::not_recording);
    ask({Kind::dump_state});
    return {.warnings = ring()};
}

Reply Control::take_snapshot(session::SnapshotOutput wanted) {
    require_snapshots();
    require_started();
    if (!wanted.name.empty()) session::check_name(wanted.name, "a snapshot");
    Reply reply;
    if (wanted.folder.empty()) {
        reply = ask({.kind = Kind::snapshot, .name = wanted.name, .max_bytes = wanted.max_bytes});
    } else {
        // Write it in this process: the collector cannot check who has chosen the folder.
        require_owner("choose a snapshot's folder");
        if (wanted.name.empty()) wanted.name = "snapshot-0";
        const Reply numbered = ask({Kind::number_snapshot});
        settings_.trace.epoch_offset = numbered.epoch_offset;
        const Snapshot taken = control::take_snapshot(folder_, settings_.trace, wanted, numbered.number);
        reply.folder = taken.folder;
        reply.diagnostics = explain(taken.report, definition_, Remedies::for_session(folder_.path()));
    }
    if (entry_.is_own && reply.folder.starts_with('/')) session::remember_latest(reply.folder);
    return reply;
}

void Control::require_free_snapshot_output() const {
    require_snapshots();
    require_owner("change the snapshot output");
    if (!settings_.snapshot_output.folder.empty())
        throw Error("the session has a snapshot output already; 'snapshot del-output' removes it",
                    ErrorCode::snapshot_output_exists);
}

const session::SnapshotOutput& Control::add_snapshot_output(session::SnapshotOutput output) {
    require_free_snapshot_output();
    output.id = ++settings_.snapshot_outputs_added;
    if (output.name.empty()) output.name = "snapshot-" + std::to_string(output.id);
    session::check_name(output.name, "a snapshot");
    if (!relay::is_url(output.folder)) os::Directory::make(output.folder);
    settings_.snapshot_output = std::move(output);
    session::write_settings(folder_, settings_);
    return settings_.snapshot_output;
}

void Control::delete_snapshot_output(const std::string& id_or_name) {
    require_snapshots();
    require_owner("change the snapshot output");
    const session::SnapshotOutput output = std::exchange(settings_.snapshot_output, {});
    if (output.folder.empty() || (id_or_name != output.name && id_or_name != std::to_string(output.id)))
        throw Error("the session has no snapshot output " + text::in_quotes(id_or_name));
    session::write_settings(folder_, settings_);
}

Reply Control::destroy(const session::SessionEntry& entry) {
    std::optional<Control> control;
    Reply reply;
    try {
        control.emplace(entry);
    } catch (const Destroyed&) {
        throw;
    } catch (const session::VersionError&) {
        throw;
    } catch (const Error& error) {
        // A lack of descriptors or memory says nothing about the session.
        const auto* system = dynamic_cast<const SystemError*>(&error);
        if (!entry.is_own || (system != nullptr && system->number() != ENOENT && system->number() != EINVAL))
            throw;
        session::remove_session(entry);
        reply.diagnostics.failures.push_back(std::string("what its buffers held may be lost: ") +
                                             error.what());
    }
    if (control) reply = control->ask({.kind = Kind::finish, .rings_doorbells = !entry.is_own});
    const os::Directory run_directory(entry.run_directory);
    if (!control || control->definition_.has_started)
        append(reply.diagnostics.warnings,
               entry.is_own ? ring_and_wait(run_directory) : wait_for_programs(run_directory));
    return reply;
}

}  // namespace furrow::control
