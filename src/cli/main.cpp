#include <fmt/core.h>

#include <filesystem>
#include <vector>

#include "cli/commands.hpp"
#include "cli/invocation.hpp"
#include "cli/messages.hpp"
#include "compat/xml/machine_interface.hpp"
#include "os/error.hpp"
#include "text/nearest.hpp"
#include "text/printable.hpp"

namespace furrow::cli {
namespace {

/// The version of lttng-tools whose command lines are taken.
constexpr const char* lttng_version = "2.13.9";

struct Command {
    enum Audience { both, furrow_only, nobody };

    std::string_view name;
    int (*run)(Arguments);
    std::string_view summary;
    Audience listed_for = both;
    /// Of the part of the help that it starts.
    std::string_view heading = {};
};

class UnknownCommand : public UsageError {
public:
    using UsageError::UsageError;
};

int run_help(Arguments arguments);
int run_version(Arguments arguments);

int run_either_view(Arguments arguments) {
    return invocation.is_lttng() || is_about_session(arguments) ? run_view_session(arguments)
                                                                : run_view(arguments);
}

constexpr Command commands[] = {
    {"record", run_record, "Run a command and record its events", Command::furrow_only,
     "Recording and reading"},
    {"view", run_either_view, "Print the events of a trace"},
    {"info", run_info, "Show what a trace holds", Command::furrow_only},
    {"report", run_report, "Sum up memory, functions, locks, ranges and events", Command::furrow_only},
    {"export", run_export, "Convert a trace for Perfetto, Chrome or a flame graph", Command::furrow_only},
    {"recover", run_recover, "Get the events out of buffers that a crash has left", Command::furrow_only},

    {"create", run_create, "Create a session", Command::both,
     "Sessions, for programs that are already running"},
    {"enable-event", run_enable_event, "Choose events to record"},
    {"disable-event", run_disable_event, "Stop recording some"},
    {"enable-channel", run_enable_channel, "Add buffers with settings of their own"},
    {"disable-channel", run_disable_channel, "Stop recording into some"},
    {"add-context", run_add_context, "Record more with each event"},
    {"track", run_track, "Record only some processes, users or groups"},
    {"untrack", run_untrack, "Take some out of those"},
    {"start", run_start, "Start recording"},
    {"stop", run_stop, "Stop recording"},
    {"snapshot", run_snapshot, "Write the latest events of a flight recorder"},
    {"rotate", run_rotate, "Archive what is recorded so far"},
    {"enable-rotation", run_enable_rotation, "Archive by time or by size"},
    {"disable-rotation", run_disable_rotation, "End that"},
    {"clear", run_clear, "Delete what is recorded so far"},
    {"regenerate", run_regenerate, "Write the metadata or the state dump again"},
    {"status", run_status, "Show the current session"},
    {"list", run_list, "List the sessions, or the running programs and their events"},
    {"set-session", run_set_session, "Choose the current session"},
    {"save", run_save, "Write sessions' settings to files"},
    {"load", run_load, "Create sessions from such files"},
    {"destroy", run_destroy, "End a session"},
    {"supervise", run_supervise, "Restart collectors that die, as lttng-sessiond", Command::furrow_only},
    {"collector", run_collector, "", Command::nobody},
    {"control", run_control, "", Command::nobody},

    {"add-trigger", run_add_trigger, "Take a snapshot, or act otherwise, when an event comes", Command::both,
     "Triggers"},
    {"list-triggers", run_list_triggers, "List them, and what they have done"},
    {"remove-trigger", run_remove_trigger, "Remove one"},
    {"notifications", run_notifications, "Print what they have said", Command::furrow_only},

    {"help", run_help, "Show the help of a command", Command::both, "Other"},
    {"env", run_env, "Print the settings that make builds and programs find Furrow", Command::furrow_only},
    {"version", run_version, "Show the version"},
};

bool is_listed(const Command& command) {
    return command.listed_for == Command::both ||
           (command.listed_for == Command::furrow_only && !invocation.is_lttng());
}

const Command& find_command(std::string_view name) {
    std::vector<std::string> names;
    for (const Command& command : commands) {
        if (command.name == name) return command;
        if (is_listed(command)) names.emplace_back(command.name);
    }
    const std::string hint = text::suggestion(name, names);
    throw UnknownCommand("unknown command " + text::in_quotes(name) +
                         (hint.empty() ? "; see '" + invocation.program + " help'" : hint));
}

int run_help(Arguments arguments) {
    std::optional<std::string> name;
    Options options("help", "Show the list of commands, or the help of one.");
    options.operand("COMMAND", name, "The command to explain");
    options.parse(arguments);
    if (name) return find_command(*name).run(std::vector<std::string>{"--help"});
    fmt::print(
        "Furrow traces user-space programs.\nUsage: {} [--quiet] [--group GROUP] [--mi xml] COMMAND "
        "[ARGUMENT]...\n",
        invocation.program);
    for (const Command& command : commands) {
        if (!command.heading.empty()) fmt::print("\n{}:\n", command.heading);
        if (is_listed(command)) fmt::print("  {:<18}{}\n", command.name, command.summary);
    }
    return 0;
}

int run_version(Arguments arguments) {
    Options("version", "Show the version.").parse(arguments);
    if (invocation.is_for_machine) {
        xml::add_version(invocation.output, lttng_version, "furrow " FURROW_VERSION);
    } else if (invocation.is_lttng()) {
        fmt::print("{} version {} - furrow " FURROW_VERSION "\n", invocation.program, lttng_version);
    } else {
        fmt::print("furrow " FURROW_VERSION "\n");
    }
    return 0;
}

/// LTTng's schema has these two under other names.
std::string_view name_for_machine(std::string_view command) {
    return command == "status" ? "list" : command == "list-triggers" ? "list-trigger" : command;
}

/// `typed_name` differs from the command's for `metadata regenerate`.
int run_for_machine(const Command& command, std::string_view typed_name, Arguments arguments) {
    if (command.listed_for != Command::both)
        throw UsageError("--mi is for the commands that LTTng has, and not for " +
                         text::in_quotes(command.name));
    if (command.name == "view") print_warning("--mi does not apply to the command 'view'");
    if (command.name == "view" || command.name == "help") return command.run(arguments);

    const xml::Answer answer(name_for_machine(typed_name));
    invocation.is_for_machine = true;
    // `regenerate` cannot tell by which name it was called.
    const bool is_former_name = typed_name == "metadata";
    invocation.output = is_former_name ? xml::Element() : answer.output();
    if (is_former_name) answer.output().add("metadata_action").set("name", "regenerate");
    try {
        const int status = command.run(arguments);
        std::fputs(answer.finish(status == 0).c_str(), stdout);
        return status;
    } catch (const std::exception&) {
        answer.output().remove_children();
        std::fputs(answer.finish(false).c_str(), stdout);
        throw;
    }
}

/// The options before the command's name are those of lttng(1).
int run_command_line(Arguments arguments) {
    if (!arguments.empty() && (arguments[0] == "-V" || arguments[0] == "--version")) return run_version({});
    if (invocation.program == "lttng-sessiond") return run_supervise(arguments);
    if (invocation.program == "lttng-crash") return run_recover(arguments);
    if (!arguments.empty() && (arguments[0] == "-h" || arguments[0] == "--help")) return run_help({});

    std::vector<std::string> words;
    bool lists_commands = false;
    bool shows_version = false;
    bool changes_nothing = false;
    std::optional<std::string> daemon_path;
    std::optional<std::string> machine_format;
    Options options("", "Trace user-space programs.");
    options.command_line("COMMAND", words, "The command and its arguments");
    options.flag("-q,--quiet", invocation.is_quiet, "Print no messages, not even errors");
    options.value("-g,--group", "GROUP", invocation.group,
                  "Its members control the session that root creates");
    options.flag("-n,--no-sessiond", changes_nothing, "Start no session daemon, as Furrow never does");
    options.flag("-v,--verbose", changes_nothing, "Print all messages, as Furrow always does");
    options.flag("--list-commands", lists_commands, "List the commands' names");
    options.value("-m,--mi", "TYPE", machine_format, "xml: print LTTng's machine interface in place of text");
    options.value("--sessiond-path", "PATH", daemon_path,
                  "The daemon to start if one is needed, which none is");
    options.value("--relayd-path", "PATH", invocation.relay_program,
                  "The lttng-relayd that 'create --live' starts if it has no URL");
    options.flag("-V,--version", shows_version, "Print the version");
    options.parse(arguments);
    if (machine_format != "XML") choice("--mi", machine_format, {"xml"});
    if (shows_version) words = {"version"};
    const std::string typed_name = words.empty() ? "" : words[0];
    if (words.size() > 1 && words[0] == "metadata" && words[1] == "regenerate") std::swap(words[0], words[1]);
    if (lists_commands) {
        for (const Command& command : commands) {
            if (is_listed(command)) print_text(command.name);
        }
        return 0;
    }
    if (!words.empty()) {
        const Command& command = find_command(words[0]);
        const Arguments rest = Arguments(words).subspan(1);
        return machine_format ? run_for_machine(command, typed_name, rest) : command.run(rest);
    }
    run_help({});
    return invocation.is_lttng() ? 1 : 2;
}

}  // namespace
}  // namespace furrow::cli

int main(int count, char** words) {
    using namespace furrow::cli;
    try {
        if (count == 0) return 2;
        const std::string name = std::filesystem::path(words[0]).filename();
        if (name == "lttng" || name == "lttng-sessiond" || name == "lttng-crash") invocation.program = name;
        return run_command_line(std::vector<std::string>(words + 1, words + count));
    } catch (const HelpShown&) {
        return 0;
    } catch (const UnknownCommand& error) {
        print_error(error.what());
        return 2;
    } catch (const furrow::UsageError& error) {
        print_error(error.what());
        // lttng(1) keeps 2 for an unknown command.
        return invocation.is_lttng() ? 1 : 2;
    } catch (const std::exception& error) {
        print_error(error.what());
        return 1;
    }
}
