#include <csignal>

#include "agent/server.hpp"
#include "cli/commands.hpp"
#include "cli/sessions/common.hpp"
#include "compat/ctl/server.hpp"
#include "compat/xml/session_files.hpp"
#include "control/service.hpp"
#include "control/supervisor.hpp"
#include "os/host.hpp"
#include "os/process.hpp"
#include "text/printable.hpp"
#include "text/quantity.hpp"
#include "triggers/store.hpp"
#include "triggers/subscribers.hpp"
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

int run_agent_server(Arguments arguments) {
    if (arguments.size() != 2) throw UsageError("this command is started by the others, for Java's agents");
    try {
        agent::serve_agents(arguments[0],
                            static_cast<uint16_t>(text::parse_count(arguments[1], "the port", UINT16_MAX)));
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
    std::optional<std::string> unused;
    Words extra;
    std::optional<uint64_t> port;
    std::optional<size_t> format;
    control::SupervisorOptions settings{.group = invocation.group,
                                        .pid_file = {},
                                        .agent_port = {},
                                        .on_ready = {},
                                        .warn = print_warning,
                                        .revive_others = triggers::revive_watchers,
                                        .on_ending = [] {
                                            for (const std::string& name : triggers::trigger_names())
                                                triggers::remove_trigger(name);
                                            triggers::remove_subscribers();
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
    options.number(
        "--agent-tcp-port", "PORT", port,
        [](std::string_view text, std::string_view option) {
            return text::parse_count(text, option, UINT16_MAX);
        },
        "On 127.0.0.1, for Java's agents; default: any that is free");
    options.choice("--default-trace-format", "FORMAT", format, {"ctf-1.8", "ctf-2"},
                   "Of the sessions that 'create' makes; default: ctf-1.8");
    options.flag("--spawn-consumers", no_kernel, "No effect: each session has its collector from the start");
    for (const char* name :
         {"--consumerd32-path", "--consumerd32-libdir", "--consumerd64-path", "--consumerd64-libdir",
          "--kconsumerd-cmd-sock", "--kconsumerd-err-sock", "--ustconsumerd32-cmd-sock",
          "--ustconsumerd32-err-sock", "--ustconsumerd64-cmd-sock", "--ustconsumerd64-err-sock"})
        options.value(name, "PATH", unused, "No effect: there is no consumer daemon");
    for (const char* name :
         {"--event-notifier-error-buffer-size-kernel", "--event-notifier-error-buffer-size-userspace"})
        options.value(name, "COUNT", unused, "No effect: any number of triggers count their errors");
    if (invocation.is_lttng()) options.operands("IGNORED", extra, "No effect, as in LTTng");
    options.refuse("--extra-kmod-probes,--kmod-probes", "Furrow traces user space only");
    options.refuse("-a,--apps-sock,-c,--client-sock",
                   "Furrow uses no such sockets; FURROW_RUNDIR names its folder");
    options.parse(arguments);
    for (const std::string& word : extra)
        print_warning("the argument " + text::in_quotes(word) + " is ignored");
    if (port) settings.agent_port = static_cast<uint16_t>(*port);
    settings.prefers_ctf_2 = format == 1U;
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
    // Others use these from other folders. A plug-in's name without a slash is left for the loader to search.
    for (const std::string variable : {"FURROW_RUNDIR", "LTTNG_UST_CLOCK_PLUGIN"}) {
        const std::string path = os::environment(variable.c_str());
        if (variable == "FURROW_RUNDIR" ? !path.empty() : path.find('/') != std::string::npos)
            setenv(variable.c_str(), std::filesystem::absolute(path).c_str(), 1);
    }
    if (detaches) {
        os::start_daemon([&] { control::supervise(settings); }, !daemonizes);
    } else {
        control::supervise(settings);
    }
    return 0;
}

}  // namespace furrow::cli
