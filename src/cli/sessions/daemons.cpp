#include <csignal>

#include "cli/commands.hpp"
#include "cli/sessions/common.hpp"
#include "compat/ctl/server.hpp"
#include "compat/xml/session_files.hpp"
#include "control/service.hpp"
#include "control/supervisor.hpp"
#include "os/host.hpp"
#include "os/process.hpp"
#include "triggers/store.hpp"
#include "triggers/watcher.hpp"

namespace furrow::cli {

int run_collector(Arguments arguments) {
    if (arguments.size() != 2) throw UsageError("this command is started by the others, for each session");
    try {
        const session::SessionEntry entry{arguments[0], arguments[1]};
        entry.name.starts_with(session::trigger_prefix) ? triggers::watch(entry) : control::serve(entry);
        return 0;
    } catch (const std::exception& error) {
        os::report_ready(error.what());
        throw;
    }
}

int run_control(Arguments arguments) {
    const os::File message(os::Descriptor(fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 3)), "standard input");
    // Only a file in memory has seals.
    if (!arguments.empty() || fcntl(message.descriptor(), F_GET_SEALS) < 0 || message.status().st_nlink != 0)
        throw UsageError("this command is started by liblttng-ctl, for each call");
    const std::string reply = ctl::answer(message.read_all());
    message.resize(0);
    message.write_at(0, reply);
    return 0;
}

int run_supervise(Arguments arguments) {
    std::optional<std::string> pid_file;
    std::optional<std::string> saved;
    bool daemonizes = false;
    bool in_background = false;
    bool signals_parent = false;
    bool is_verbose = false;
    bool no_kernel = false;
    control::SupervisorOptions settings{.group = invocation.group,
                                        .pid_file = {},
                                        .on_ready = {},
                                        .warn = print_warning,
                                        .revive_others = triggers::revive_watchers,
                                        .on_ending = [] {
                                            for (const std::string& name : triggers::trigger_names())
                                                triggers::remove_trigger(name);
                                        }};
    Options options(
        invocation.is_lttng() ? "" : "supervise",
        "Restart the collectors of your sessions if they die, and destroy the sessions and triggers when "
        "terminated. The systemd unit furrow.service runs it. Sessions work without it.",
        "  furrow supervise --daemonize --pidfile furrow.pid --load saved\n  kill \"$(cat furrow.pid)\"");
    options.flag("-d,--daemonize", daemonizes, "Go on in the background once ready");
    options.flag("-b,--background", in_background, "The same, but keep standard output and error");
    options.flag("-S,--sig-parent", signals_parent, "Send SIGUSR1 to the parent once ready");
    options.value("-g,--group", "GROUP", settings.group,
                  "Its members control root's sessions; default: tracing");
    options.value("-p,--pidfile", "FILE", pid_file, "Default: ~/.lttng/lttng-sessiond.pid");
    options.flag("--no-kernel", no_kernel, "Leave the kernel alone, as Furrow always does");
    options.flag("-q,--quiet", invocation.is_quiet, "Print nothing");
    options.flag("-v,--verbose,--verbose-consumer", is_verbose, "Say when it is ready");
    options.value("-l,--load", "PATH", saved,
                  "Load the saved sessions of this file or folder, unless they exist");
    options.refuse("-f,--config", "Furrow reads no configuration files");
    options.refuse("--extra-kmod-probes,--kmod-probes,--event-notifier-error-buffer-size-kernel",
                   "Furrow traces user space only");
    options.refuse("-a,--apps-sock,-c,--client-sock,--agent-tcp-port",
                   "Furrow uses no sockets; FURROW_RUNDIR names its folder");
    options.parse(arguments);
    if (pid_file) settings.pid_file = std::filesystem::absolute(*pid_file);
    std::vector<std::filesystem::path> to_load;
    if (saved) {
        to_load = {xml::folder_of_url(*saved, "--load")};
    } else if (invocation.is_lttng()) {
        to_load = xml::automatic_folders();
    }

    const bool detaches = daemonizes || in_background;
    const pid_t parent = getppid();
    settings.on_ready = [&] {
        print_diagnostics({.warnings = xml::load_missing(to_load).warnings});
        if (is_verbose) print_note(fmt::format("supervising as process {}", getpid()));
        if (signals_parent) kill(parent, SIGUSR1);
        if (detaches) os::report_ready();
    };
    if (detaches) {
        // The daemon leaves the current folder.
        if (const std::string chosen = os::environment("FURROW_RUNDIR"); !chosen.empty())
            setenv("FURROW_RUNDIR", std::filesystem::absolute(chosen).c_str(), 1);
        os::start_daemon([&] { control::supervise(settings); }, !daemonizes);
    } else {
        control::supervise(settings);
    }
    return 0;
}

}  // namespace furrow::cli
