#include "triggers/store.hpp"

#include <algorithm>

#include "control/control.hpp"
#include "control/programs.hpp"
#include "control/rotations.hpp"
#include "os/error.hpp"
#include "os/futex.hpp"
#include "session/files/run_directory.hpp"
#include "session/files/session_folder.hpp"
#include "session/files/shared_files.hpp"
#include "session/model/codec.hpp"
#include "session/model/contexts.hpp"
#include "shm/status.hpp"
#include "text/nearest.hpp"
#include "text/printable.hpp"
#include "triggers/captures.hpp"
#include "triggers/counting.hpp"
#include "triggers/matches.hpp"

namespace furrow::triggers {
namespace {

constexpr const char* trigger_file = "trigger";
constexpr const char* counts_file = "counts";

session::SessionEntry entry_of(const std::string& name) {
    return {session::open_run_directory().path(), std::string(session::trigger_prefix) + name};
}

void ensure_watcher(const session::SessionEntry& entry) {
    const os::Directory folder(entry.path());
    const os::File lock = folder.subdirectory("control").lock();
    if (!shm::collector_is_alive(*session::StatusPage(folder, O_RDONLY)) &&
        read_trigger(folder).needs_watcher())
        control::start_collector(entry);
}

/// The session need not exist.
void republish_counts(const Trigger& trigger) {
    for (const session::SessionEntry& entry : session::list_sessions()) {
        const auto counts_there = [&](const Action& action) {
            return action.kind == Action::Kind::increment && action.session == entry.name;
        };
        if (entry.is_own && std::ranges::any_of(trigger.actions, counts_there))
            publish_counts(control::Control(entry));
    }
}

session::Definition definition_of(const Trigger& trigger) {
    if (!trigger.condition.is_on_events()) return Matches::definition_for({}, {}, false);
    std::vector<std::string> contexts;
    for (const std::string& capture : trigger.condition.captures) {
        if (const CaptureDescriptor descriptor(capture);
            !descriptor.context().empty() && descriptor.mistake().empty())
            session::add_context(contexts, descriptor.context());
    }
    return Matches::definition_for({trigger.condition.rule}, std::move(contexts), trigger.notifies());
}

/// Builds the folder under a temporary name, so that the trigger appears atomically.
session::SessionEntry create_trigger(const os::Directory& run_directory, Trigger& trigger) {
    const session::Definition definition = definition_of(trigger);
    const os::Directory sessions = session::open_sessions_folder(run_directory);
    const os::File lock = sessions.lock();
    const auto exists = [&](const std::string& name) {
        return sessions.status(entry_of(name).name).has_value();
    };
    for (int number = 0; trigger.name.empty(); ++number) {
        if (const std::string name = "trigger" + std::to_string(number); !exists(name)) trigger.name = name;
    }
    if (trigger.is_anonymous()) {
        const auto is_like_it = [&](const Trigger& other) {
            return other.is_anonymous() && other.does_the_same(trigger);
        };
        if (std::ranges::any_of(all_triggers(), is_like_it))
            throw Error("such a trigger exists already", ErrorCode::trigger_exists);
        trigger.name = session::passing_name();
    }
    if (exists(trigger.name))
        throw Error("a trigger named " + text::in_quotes(trigger.name) + " exists already",
                    ErrorCode::trigger_exists);
    const std::string passing = session::passing_name();
    const session::Settings settings{
        session::TraceSettings::for_new_session("trigger", ctf::Format::ctf_1_8)};
    const os::Directory folder = session::create_session_folder(sessions, passing, settings, definition);
    folder.replace(trigger_file, session::encode(trigger), 0600);
    write_counts(folder, {.actions = std::vector<ActionCounts>(trigger.actions.size())});
    if (trigger.condition.is_on_rotation()) session::make_folder(folder, control::rotations_spool, 0700);
    sessions.move(passing, sessions, entry_of(trigger.name).name);
    return entry_of(trigger.name);
}

}  // namespace

AddedTrigger add_trigger(Trigger trigger) {
    if (!trigger.name.empty() && trigger.name != ".") session::check_name(trigger.name, "a trigger");
    check(trigger);
    const os::Directory run_directory = session::open_run_directory();
    const session::SessionEntry entry = create_trigger(run_directory, trigger);
    try {
        ensure_watcher(entry);
        republish_counts(trigger);
    } catch (const Error&) {
        session::remove_session(entry);
        throw;
    }
    AddedTrigger added{trigger.name, {}};
    if (session::facts_of(trigger.condition.rule.domain()).is_java())
        added.warnings = control::reach_agents(run_directory);
    for (const std::string& capture : trigger.condition.captures) {
        if (const CaptureDescriptor descriptor(capture); !descriptor.mistake().empty())
            added.warnings.push_back(capture + " will be absent: " + descriptor.mistake());
    }
    std::ranges::move(control::ring_and_wait(run_directory), std::back_inserter(added.warnings));
    return added;
}

Trigger remove_trigger(const std::string& name) {
    const os::Directory folder = open_trigger(name);
    Trigger trigger{name};
    try {
        trigger = read_trigger(folder);
        const session::StatusPage status(folder, O_RDWR);
        // Sequentially consistent: a command is in no hurry. It tells the watcher to end.
        status->recording.store(0);
        os::futex_wake(&status->collector_sleeps);
    } catch (const Error&) {
        // A damaged trigger can be removed too.
    }
    // The watcher holds this lock during an action, and while it writes to the folder.
    const os::File lock = folder.lock();
    // Another command was quicker, and the name may be a new trigger's by now.
    if (!folder.exists())
        throw Error("there is no trigger " + text::in_quotes(name), ErrorCode::no_such_trigger);
    session::remove_session(entry_of(name));
    republish_counts(trigger);
    control::ring_and_wait(session::open_run_directory());
    return trigger;
}

std::vector<std::string> trigger_names() {
    std::vector<std::string> names;
    for (const os::Directory& run : session::visible_run_directories()) {
        if (run.status(".")->st_uid != geteuid() || !run.status("sessions")) continue;
        for (const std::string& name : run.subdirectory("sessions").names()) {
            if (name.starts_with(session::trigger_prefix))
                names.push_back(name.substr(session::trigger_prefix.size()));
        }
    }
    return names;
}

os::Directory open_trigger(const std::string& name) {
    const std::vector<std::string> names = trigger_names();
    if (std::ranges::find(names, name) == names.end())
        throw Error("there is no trigger " + text::in_quotes(name) + text::suggestion(name, names),
                    ErrorCode::no_such_trigger);
    return os::Directory(entry_of(name).path());
}

std::vector<Trigger> all_triggers() {
    std::vector<Trigger> triggers;
    for (const std::string& name : trigger_names()) {
        try {
            triggers.push_back(read_trigger(os::Directory(entry_of(name).path())));
        } catch (const Error&) {
            // It has just been removed, or `list-triggers` tells of its damage.
        }
    }
    return triggers;
}

Trigger read_trigger(const os::Directory& folder) {
    return session::decode<Trigger>(folder.open(trigger_file, O_RDONLY).read_all());
}

TriggerCounts read_counts(const os::Directory& folder) {
    return session::decode<TriggerCounts>(folder.open(counts_file, O_RDONLY).read_all());
}

void write_counts(const os::Directory& folder, const TriggerCounts& counts) {
    folder.replace(counts_file, session::encode(counts), 0600);
}

std::vector<std::string> revive_watchers() {
    std::vector<std::string> failures;
    for (const std::string& name : trigger_names()) {
        try {
            ensure_watcher(entry_of(name));
        } catch (const Error& error) {
            if (std::error_code ignored; std::filesystem::exists(entry_of(name).path(), ignored))
                failures.push_back("the trigger " + text::in_quotes(name) +
                                   " is not being watched: " + error.what());
        }
    }
    return failures;
}

}  // namespace furrow::triggers
