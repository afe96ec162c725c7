#include "cli/commands.hpp"

#include "cli/invocation.hpp"
#include "text/nearest.hpp"
#include "text/printable.hpp"

namespace furrow::cli {
namespace {

int run_either_view(Arguments arguments) {
    return invocation.is_lttng() || is_about_session(arguments) ? run_view_session(arguments)
                                                                : run_view(arguments);
}

constexpr Command table[] = {
    {"record", run_record, "Record a command or a running process", Command::furrow_only,
     "Recording and reading"},
    {"probes", run_probes, "List the probes and functions of a binary", Command::furrow_only},
    {"view", run_either_view, "Print the events of a trace"},
    {"info", run_info, "Show what a trace holds", Command::furrow_only},
    {"report", run_report, "Sum up memory, functions, locks, ranges and events", Command::furrow_only},
    {"query", run_query, "Ask a trace in SQL", Command::furrow_only},
    {"diff", run_diff, "Show what has changed between two traces", Command::furrow_only},
    {"export", run_export, "Convert a trace for Perfetto, Chrome, a flame graph or Parquet",
     Command::furrow_only},
    {"pack", run_pack, "Put a trace and its symbols into one small file", Command::furrow_only},
    {"unpack", run_unpack, "Make a packed trace a folder again", Command::furrow_only},
    {"recover", run_recover, "Get the events out of buffers that a crash has left", Command::furrow_only},

    {"create", run_create, "Create a session", Command::both,
     "Sessions, for programs that are already running"},
    {"enable-event", run_enable_event, "Choose events to record"},
    {"disable-event", run_disable_event, "Stop recording some events"},
    {"enable-channel", run_enable_channel, "Add buffers with settings of their own"},
    {"disable-channel", run_disable_channel, "Stop recording into a channel"},
    {"add-context", run_add_context, "Record more with each event"},
    {"track", run_track, "Record only some processes, users or groups"},
    {"untrack", run_untrack, "Take processes, users or groups out of those tracked"},
    {"start", run_start, "Start recording"},
    {"stop", run_stop, "Stop recording"},
    {"snapshot", run_snapshot, "Write the latest events of a flight recorder"},
    {"rotate", run_rotate, "Archive what is recorded so far"},
    {"enable-rotation", run_enable_rotation, "Archive by time or by size"},
    {"disable-rotation", run_disable_rotation, "Stop archiving by time or by size"},
    {"clear", run_clear, "Delete what is recorded so far"},
    {"reclaim-memory", run_reclaim_memory, "Give the memory of buffers back to the system"},
    {"regenerate", run_regenerate, "Write the metadata or the state dump again"},
    {"status", run_status, "Show the current session"},
    {"top", run_top, "Watch a session's rates, losses and slowest ranges", Command::furrow_only},
    {"list", run_list, "List the sessions, or the running programs and their events"},
    {"set-session", run_set_session, "Choose the current session"},
    {"save", run_save, "Write sessions' settings to files"},
    {"load", run_load, "Create sessions from saved settings"},
    {"destroy", run_destroy, "End a session"},
    {"supervise", run_supervise, "Restart collectors that die, as lttng-sessiond", Command::furrow_only},
    {"collector", run_collector, "", Command::nobody},
    {"agent-server", run_agent_server, "", Command::nobody},
    {"control", run_control, "", Command::nobody},
    {"tidy-archives", run_tidy_archives, "", Command::nobody},

    {"add-trigger", run_add_trigger, "Take a snapshot, or act otherwise, when an event comes", Command::both,
     "Triggers"},
    {"list-triggers", run_list_triggers, "List the triggers, and what they have done"},
    {"remove-trigger", run_remove_trigger, "Remove a trigger"},
    {"notifications", run_notifications, "Print what triggers have said", Command::furrow_only},
    {"add-map-channel", run_add_map_channel, "Add counters for triggers to increment"},
    {"show-maps", run_show_maps, "Show the counters"},
    {"export-maps", run_export_maps, "Print the counters as a script for SQLite"},

    {"help", run_help, "Show the help of a command", Command::both, "Other"},
    {"doctor", run_doctor, "Explain an empty trace or a slow path", Command::furrow_only},
    {"env", run_env, "Print the settings that make builds and programs find Furrow", Command::furrow_only},
    {"version", run_version, "Show the version"},
    {"manual", run_manual, "", Command::nobody},
};

}  // namespace

bool Command::is_listed() const {
    return listed_for == both || (listed_for == furrow_only && !invocation.is_lttng());
}

std::span<const Command> all_commands() { return table; }

Words command_names() {
    Words names;
    for (const Command& command : table) {
        if (command.is_listed()) names.emplace_back(command.name);
    }
    return names;
}

const Command& find_command(std::string_view name) {
    for (const Command& command : table) {
        if (command.name == name) return command;
    }
    const std::string hint = text::suggestion(name, command_names());
    throw UsageError("unknown command " + text::in_quotes(name) +
                         (hint.empty() ? "; see '" + invocation.program + " help'" : hint),
                     ErrorCode::unknown_command);
}

}  // namespace furrow::cli
