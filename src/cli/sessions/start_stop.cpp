#include <fnmatch.h>

#include <algorithm>

#include "cli/commands.hpp"
#include "cli/parsed_messages.hpp"
#include "cli/sessions/common.hpp"
#include "session/files/current.hpp"
#include "session/files/session_folder.hpp"
#include "triggers/store.hpp"

namespace furrow::cli {
namespace {

/// One session, or several of the user's own.
class SessionsChoice {
public:
    void add_to(Options& options) {
        one_.add_operand(options);
        options.flag("-a,--all", is_all_, "All your sessions");
        options.value("-g,--glob", "PATTERN", pattern_,
                      "Your sessions whose names match, with * for any text");
        options.exclude("--all", {"--glob"});
    }

    bool is_several() const { return is_all_ || pattern_; }

    /// One session that fails stops no other.
    template <typename Action>
    int for_each(Action action) const {
        const xml::Element done = invocation.output.add("sessions");
        if (!is_several()) return action(one_.find(), done);
        if (one_.is_named())
            throw UsageError(is_all_ ? "--all takes no session's name" : "--glob takes no session's name");
        std::vector<session::SessionEntry> entries = session::list_sessions();
        std::erase_if(entries, [&](const session::SessionEntry& entry) {
            return !entry.is_own || fnmatch(pattern_.value_or("*").c_str(), entry.name.c_str(), 0) != 0;
        });
        if (entries.empty()) print_text(is_all_ ? "There is no session." : "No session matches.");
        int status = 0;
        for (const session::SessionEntry& entry : entries) {
            try {
                // Among several, one that needs no change is no failure.
                if (const int own = action(entry, done); own != nothing_to_do) status = std::max(status, own);
            } catch (const Error& error) {
                print_error(error.what());
                status = 1;
            }
        }
        return status;
    }

private:
    SessionChoice one_;
    bool is_all_ = false;
    std::optional<std::string> pattern_;
};

void tell_machine(xml::Element sessions, const control::Control& control) {
    sessions.add("session").set("name", control.entry().name).set("enabled", control.is_recording());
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

int start_session(const session::SessionEntry& entry, xml::Element done) {
    control::Control control(entry);
    if (control.is_recording()) {
        control.ensure_collector();
        tell_machine(done, control);
        print_warning("the session " + entry.name + " is already started");
        return nothing_to_do;
    }
    print_diagnostics(control.start());
    tell_machine(done, control);
    print_diagnostics({.warnings = triggers::revive_watchers()});
    say("Started session {}", entry.name);
    return 0;
}

int stop_session(const session::SessionEntry& entry, xml::Element done) {
    control::Control control(entry);
    const bool was_recording = control.is_recording();
    // Also if it is stopped: the command that did so may have been killed before the trace was complete.
    const control::Reply reply = control.stop();
    tell_machine(done, control);
    if (!was_recording) {
        print_warning("the session " + entry.name + " is already stopped");
        return nothing_to_do;
    }
    const int status = print_outcome(reply, !control.definition().is_held);
    say("Stopped session {}", entry.name);
    return status;
}

}  // namespace

int run_start(Arguments arguments) {
    SessionsChoice choice;
    Options options("start", "Start recording. Running programs have joined when it returns.",
                    "  furrow create quick && furrow enable-event --all && furrow start");
    choice.add_to(options);
    options.parse(arguments);
    return choice.for_each(start_session);
}

int run_stop(Arguments arguments) {
    SessionsChoice choice;
    Options options("stop", "Stop recording. All events are in the trace when it returns.",
                    "  furrow stop web\n  furrow stop --glob 'test-*'");
    choice.add_to(options);
    add_no_wait_option(options);
    options.parse(arguments);
    return choice.for_each(stop_session);
}

int run_destroy(Arguments arguments) {
    SessionsChoice choice;
    Options options("destroy", "Stop a session, complete its trace and free its buffers. The trace stays.",
                    "  furrow destroy web\n  furrow destroy --all");
    choice.add_to(options);
    add_no_wait_option(options);
    options.parse(arguments);
    return choice.for_each([](const session::SessionEntry& entry, xml::Element done) {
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
    SessionsChoice choice;
    Options options("clear",
                    "Delete what a session has recorded so far, other than its archives and snapshots.",
                    "  furrow clear web");
    choice.add_to(options);
    options.parse(arguments);
    return choice.for_each([](const session::SessionEntry& entry, xml::Element done) {
        control::Control control(entry);
        control.clear();
        xml::add_session(done, entry.name, control.settings(), control.is_recording());
        say("Cleared session {}", entry.name);
        return 0;
    });
}

}  // namespace furrow::cli
