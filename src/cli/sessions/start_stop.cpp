#include <algorithm>

#include "cli/commands.hpp"
#include "cli/parsed_messages.hpp"
#include "cli/sessions/common.hpp"
#include "session/files/current.hpp"
#include "session/files/session_folder.hpp"
#include "triggers/store.hpp"

namespace furrow::cli {
namespace {

/// Does `action` with the chosen session, or with each of the user's own. One that fails stops no other.
template <typename Action>
int for_chosen_sessions(const SessionChoice& choice, bool all, Action action) {
    const xml::Element done = invocation.output.add("sessions");
    if (!all) return action(choice.find(), done);
    if (choice.is_named()) throw UsageError("--all takes no session's name");
    std::vector<session::SessionEntry> entries = session::list_sessions();
    std::erase_if(entries, [](const session::SessionEntry& entry) { return !entry.is_own; });
    if (entries.empty()) say("There is no session.");
    int status = 0;
    for (const session::SessionEntry& entry : entries) {
        try {
            status = std::max(status, action(entry, done));
        } catch (const Error& error) {
            print_error(error.what());
            status = 1;
        }
    }
    return status;
}

void tell_machine(const control::Control& control) {
    invocation.output.add("sessions")
        .add("session")
        .set("name", control.entry().name)
        .set("enabled", control.is_recording());
}

/// Without its lock, and empty if its files are damaged: that must not keep it from being destroyed.
session::Settings settings_of(const session::SessionEntry& entry) {
    try {
        return session::read_settings(os::Directory(entry.path()));
    } catch (const Error&) {
        return {};
    }
}

/// Scripts look for LTTng's sentence.
int print_outcome(const control::Reply& reply, bool counts_overwritten) {
    uint64_t lost = 0;
    for (const collector::Tally& tally : reply.tallies)
        lost += tally.lost() - (counts_overwritten ? 0 : tally[collector::Loss::overwritten]);
    if (invocation.is_lttng() && lost > 0) say(parsed::discarded_events, lost);
    return print_diagnostics(reply.diagnostics);
}

}  // namespace

int run_start(Arguments arguments) {
    SessionChoice choice;
    Options options("start", "Start recording. Running programs have joined when it returns.",
                    "  furrow create quick && furrow enable-event --all && furrow start");
    choice.add_operand(options);
    options.parse(arguments);
    control::Control control = choice.open();
    if (control.is_recording()) {
        control.ensure_collector();
        tell_machine(control);
        print_warning("the session " + control.entry().name + " is already started");
        return nothing_to_do;
    }
    print_diagnostics(control.start());
    tell_machine(control);
    print_diagnostics({.warnings = triggers::revive_watchers()});
    say("Started session {}", control.entry().name);
    return 0;
}

int run_stop(Arguments arguments) {
    SessionChoice choice;
    Options options("stop", "Stop recording. All events are in the trace when it returns.",
                    "  furrow stop web");
    choice.add_operand(options);
    add_no_wait_option(options);
    options.parse(arguments);
    control::Control control = choice.open();
    const bool was_recording = control.is_recording();
    // Also if it is stopped: the command that did so may have been killed before the trace was complete.
    const control::Reply reply = control.stop();
    tell_machine(control);
    if (!was_recording) {
        print_warning("the session " + control.entry().name + " is already stopped");
        return nothing_to_do;
    }
    const int status = print_outcome(reply, !control.definition().is_held);
    say("Stopped session {}", control.entry().name);
    return status;
}

int run_destroy(Arguments arguments) {
    SessionChoice choice;
    bool all = false;
    Options options("destroy", "Stop a session, complete its trace and free its buffers. The trace stays.",
                    "  furrow destroy web\n  furrow destroy --all");
    choice.add_operand(options);
    options.flag("-a,--all", all, "All your sessions");
    add_no_wait_option(options);
    options.parse(arguments);
    return for_chosen_sessions(choice, all, [](const session::SessionEntry& entry, xml::Element done) {
        const session::Settings settings = settings_of(entry);
        const control::Reply reply = control::Control::destroy(entry);
        xml::add_session(done, entry.name, settings, false);
        session::forget_current_session(entry.name, invocation.is_lttng());
        const int status = print_outcome(reply, false);
        if (!reply.folder.empty()) say(parsed::archive_folder, entry.name, reply.folder);
        say("Destroyed session {}", entry.name);
        return status;
    });
}

int run_clear(Arguments arguments) {
    SessionChoice choice;
    bool all = false;
    Options options("clear",
                    "Delete what a session has recorded so far, other than its archives and snapshots.",
                    "  furrow clear web");
    choice.add_operand(options);
    options.flag("-a,--all", all, "All your sessions");
    options.parse(arguments);
    return for_chosen_sessions(choice, all, [](const session::SessionEntry& entry, xml::Element done) {
        control::Control control(entry);
        control.clear();
        xml::add_session(done, entry.name, control.settings(), control.is_recording());
        say("Cleared session {}", entry.name);
        return 0;
    });
}

}  // namespace furrow::cli
