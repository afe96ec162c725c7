#include "control/creation.hpp"

#include "control/clock.hpp"
#include "control/leftovers.hpp"
#include "control/mailbox.hpp"
#include "control/programs.hpp"
#include "os/error.hpp"
#include "os/host.hpp"
#include "os/step.hpp"
#include "relay/address.hpp"
#include "session/files/run_directory.hpp"
#include "session/files/session_folder.hpp"
#include "session/model/names.hpp"

namespace furrow::control {
namespace {

namespace fs = std::filesystem;

constexpr const char* date_suffix = "-%Y%m%d-%H%M%S";

/// Absolute, with no slash at its end.
fs::path resolve(const fs::path& folder, const char* option) {
    if (folder.empty()) throw UsageError(std::string(option) + ": the name of the folder is empty");
    fs::path path = fs::absolute(folder);
    return path.has_filename() || !path.has_relative_path() ? path : path.parent_path();
}

std::string choose_name(const NewSession& request, const os::Directory& sessions) {
    if (request.name) {
        if (sessions.status(*request.name))
            throw Error("a session named " + *request.name + " exists already", ErrorCode::session_exists);
        return *request.name;
    }
    const std::string stem = "auto" + os::local_time(date_suffix);
    std::string name = stem;
    for (int attempt = 2; sessions.status(name); ++attempt) name = stem + "-" + std::to_string(attempt);
    return name;
}

/// Creates the folder.
fs::path choose_folder(const NewSession& request, const std::string& name) {
    fs::path output =
        resolve(request.output.value_or(request.default_parent /
                                        (request.name ? name + os::local_time(date_suffix) : name)),
                "--output");
    const os::Directory made = os::Directory::make(output);
    if (faccessat(made.descriptor(), ".", W_OK | X_OK, AT_EACCESS) != 0)
        os::fail_to("write a trace to", output);
    return output;
}

session::Settings settings_for(const NewSession& request, session::TraceSettings trace) {
    session::Settings settings{.trace = std::move(trace),
                               .takes_snapshots = request.takes_snapshots,
                               .live_timer = request.live_timer};
    const bool is_streamed = request.has_output && request.output && relay::is_url(request.output->native());
    if (request.live_timer != 0 && (!is_streamed || request.takes_snapshots))
        throw UsageError(
            "a live session streams to a relay, so it has no local output and takes no snapshots");
    if (!request.has_output) return settings;
    const std::string output = is_streamed ? relay::Address::parse(request.output->native()).url()
                                           : choose_folder(request, settings.trace.name).string();
    if (request.takes_snapshots) {
        settings.snapshot_output = {++settings.snapshot_outputs_added, "snapshot-1", output};
    } else {
        settings.output = output;
    }
    return settings;
}

/// Root's sessions trace every user's programs, which have to get through the folders that it makes.
os::Directory make_buffer_folder(const fs::path& path) {
    std::error_code error;
    if (geteuid() != 0 || fs::exists(fs::symlink_status(path, error))) return os::Directory::make(path);
    const os::Directory parent = make_buffer_folder(path.parent_path());
    return fs::exists(path, error) ? os::Directory::make(path)
                                   : session::make_folder(parent, path.filename(), 0755);
}

}  // namespace

session::SessionEntry create_session(const NewSession& request) {
    if (request.name) session::check_name(*request.name, "a session");
    remove_idle_run_directories();
    const os::Directory run_directory = session::open_run_directory();
    const std::optional<gid_t> group = session::tracing_group(run_directory, request.group);
    session::link_run_directory(run_directory);
    const os::Directory sessions = session::open_sessions_folder(run_directory);
    const os::File lock = sessions.lock();
    session::SessionEntry entry{run_directory.path(), choose_name(request, sessions)};
    session::TraceSettings trace = session::TraceSettings::for_new_session(entry.name, request.format);
    trace.has_metadata_packets = !request.is_native && request.format == ctf::Format::ctf_1_8;
    session::Definition definition =
        session::Definition::for_this_machine(choose_clock(request.use_counter, run_directory, trace));
    const session::Settings settings = settings_for(request, std::move(trace));
    definition.is_held = settings.output.empty();
    definition.is_native = request.is_native;
    definition.contexts = request.contexts;
    definition.profile_rate = request.profile_rate;
    if (request.profile_rate != 0) session::require_profile_clock(definition.clock);

    const os::Directory parent = request.buffer_folder
                                     ? make_buffer_folder(resolve(*request.buffer_folder, "--shm-path"))
                                     : sessions.subdirectory(".");
    std::string name =
        request.buffer_folder ? entry.name + os::local_time(date_suffix) : session::passing_name();
    while (parent.status(name)) name += "+";
    const os::Directory folder = session::create_session_folder(parent, name, settings, definition, group);
    try {
        Mailbox::create(folder, group);
        session::share_with(group, run_directory, "doorbell", 0664);
        if (!request.buffer_folder) {
            sessions.move(name, sessions, entry.name);
        } else {
            fs::create_directory_symlink(folder.path(), entry.path());
        }
    } catch (const std::runtime_error&) {
        parent.remove(name);
        throw;
    }
    FURROW_STEP("command.session_named");
    // Other users' programs then answer at root's doorbell too, which is the one that the group can open.
    if (group) ring_doorbells(run_directory);
    return entry;
}

}  // namespace furrow::control
