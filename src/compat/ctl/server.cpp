#include "compat/ctl/server.hpp"

#include <furrow/detail/abi.h>

#include <algorithm>

#include "compat/ctl/operations.hpp"
#include "compat/ctl/trigger_server.hpp"
#include "compat/xml/machine_interface.hpp"
#include "compat/xml/session_files.hpp"
#include "compat/xml/vocabulary.hpp"
#include "filter/compiler.hpp"
#include "os/host.hpp"
#include "session/files/run_directory.hpp"
#include "session/model/logging.hpp"
#include "triggers/store.hpp"
#include "triggers/subscribers.hpp"

namespace furrow::ctl {
namespace {

using control::Control;
using session::find_session;
using std::string;

/// The tracing group of the one request that this process serves.
std::optional<string> tracing_group;

void require_success(const control::Diagnostics& diagnostics) {
    if (!diagnostics.failures.empty()) throw Error(diagnostics.failures[0]);
}

std::optional<string> if_given(const string& text) {
    return text.empty() ? std::nullopt : std::optional(text);
}

string output_at(const Destination& destination) {
    return relay::output_of_url(destination.url, destination.data_url);
}

template <typename Change>
void edit(const string& name, Change change) {
    Control control(find_session(name));
    session::Editor editor = control.edit();
    change(editor);
    control.apply(editor);
}

// Sessions

void check() { session::open_run_directory(); }

string create(const SessionRequest& wanted) {
    require(wanted.name.find('/') == string::npos, LTTNG_ERR_SESSION_INVALID_CHAR);
    control::NewSession request{.name = if_given(wanted.name),
                                .takes_snapshots = wanted.takes_snapshots,
                                .has_output = wanted.has_output};
    request.output = if_given(output_at(wanted.output));
    request.live_timer = wanted.live_timer;
    if (request.has_output && !request.output)
        request.default_parent = os::folder_to_write_at_home("lttng-traces");
    request.group = tracing_group;
    const session::SessionEntry entry = control::create_session(request);
    try {
        Control(entry).ensure_collector();
    } catch (const Error&) {
        session::remove_session(entry);
        throw;
    }
    return entry.name;
}

string destroy(const string& name) {
    const control::Reply reply = Control::destroy(find_session(name));
    require_success(reply.diagnostics);
    return reply.folder;
}

/// A session's output is fixed at its creation, so this creates the session again with the change.
template <typename Change>
void remake(const string& name, Change change) {
    const session::SessionEntry entry = find_session(name);
    require(entry.is_own, LTTNG_ERR_EPERM);
    xml::SavedSession saved = xml::SavedSession::of(Control(entry));
    require(!saved.definition.has_started, LTTNG_ERR_SESSION_STARTED);
    saved.request.group = tracing_group;
    change(saved);
    xml::restore({saved}, true);
}

void set_output(const string& name, const Destination& destination) {
    remake(name, [&](xml::SavedSession& saved) { saved.set_output(output_at(destination)); });
}

void set_buffer_folder(const string& name, const string& folder) {
    remake(name, [&](xml::SavedSession& saved) { saved.request.buffer_folder = if_given(folder); });
}

void start(const string& name) {
    Control control(find_session(name));
    require(!control.is_recording(), LTTNG_ERR_TRACE_ALREADY_STARTED);
    control.start();
}

void stop(const string& name) {
    Control control(find_session(name));
    const bool was_recording = control.is_recording();
    const control::Reply reply = control.stop();
    require(was_recording, LTTNG_ERR_TRACE_ALREADY_STOPPED);
    require_success(reply.diagnostics);
}

void clear(const string& name) { Control(find_session(name)).clear(); }

void regenerate_metadata(const string& name) {
    Control control(find_session(name));
    require(control.definition().has_started, LTTNG_ERR_SESSION_NOT_STARTED);
    control.regenerate_metadata();
}

void dump_state(const string& name) { Control(find_session(name)).dump_state(); }

// Listings

SessionFacts facts_of(const Control& control) {
    return {control.entry().name, xml::listed_path(control.settings().output), control.settings(),
            control.is_recording()};
}

std::vector<SessionFacts> list_sessions() {
    std::vector<SessionFacts> list;
    for (const session::SessionEntry& entry : session::list_sessions()) {
        try {
            list.push_back(facts_of(Control(entry)));
        } catch (const Error&) {
            // A damaged session is listed too, so that it can be destroyed.
            if (std::filesystem::exists(entry.path())) list.push_back({entry.name, "", {}});
        }
    }
    return list;
}

SessionFacts describe(const string& name) { return facts_of(Control(find_session(name))); }

session::Definition define(const string& name) { return Control(find_session(name)).definition(); }

std::vector<uint64_t> count_discarded(const string& name) {
    Control control(find_session(name));
    std::vector<uint64_t> counts;
    for (const collector::Tally& tally : control.report().tallies)
        counts.push_back(tally.lost() -
                         (control.definition().is_held ? tally[collector::Loss::overwritten] : 0));
    return counts;
}

std::vector<Tracepoint> list_tracepoints(session::Domain domain, bool with_fields) {
    std::vector<Tracepoint> list;
    const control::Survey survey = control::survey_programs(domain);
    if (domain != session::Domain::user) {
        // Python's programs do not tell the names of their loggers.
        require(session::facts_of(domain).is_java(), LTTNG_ERR_NOT_SUPPORTED);
        for (const control::LoggingProgram& program : survey.logging_programs(domain)) {
            for (const string& logger : program.loggers) list.push_back({program.process, logger, 0, {}});
        }
        return list;
    }
    for (const collector::Catalog& program : survey.programs) {
        for (const collector::Catalog::Event& event : program.events()) {
            list.push_back({static_cast<pid_t>(program.process()->id),
                            event.layout.event_class.name,
                            event.level(),
                            {}});
            if (!with_fields) continue;
            const shm::Blob description(event.entry);
            for (const shm::FieldEntry field : description[description.root<shm::EventEntry>().fields]) {
                list.back().fields.push_back({string(description[field.name]),
                                              static_cast<lttng_event_field_type>(xml::field_type_of(field)),
                                              (field.flags & FURROW_FIELD_UNWRITTEN) != 0});
            }
        }
    }
    return list;
}

std::vector<CollectorHealth> check_collectors() {
    std::vector<CollectorHealth> list;
    for (const session::SessionEntry& entry : session::list_sessions()) {
        try {
            list.push_back({"Collector of session " + entry.name, Control(entry).report().is_done});
        } catch (const Error&) {
            if (std::filesystem::exists(entry.path()))
                list.push_back({"Collector of session " + entry.name, false});
        }
    }
    return list;
}

// Channels and rules

void enable_channel(const Place& place, const session::Channel& channel, bool has_mode) {
    edit(place.session, [&](session::Editor& editor) {
        const session::Definition& definition = editor.definition();
        if (definition.find_channel(channel.name) != nullptr)
            return require(editor.enable_channel(channel.name, {}), LTTNG_ERR_UST_CHAN_EXIST);
        session::ChannelRequest request{place.scheme,
                                        has_mode ? std::optional(channel.overwrite) : std::nullopt};
        std::ranges::transform(session::channel_attributes(), request.values.begin(),
                               [&](const session::ChannelAttribute& each) { return channel.*each.member; });
        editor.enable_channel(channel.name, request);
    });
}

void disable_channel(const Place& place, const string& channel) {
    edit(place.session, [&](session::Editor& editor) { editor.disable_channel(channel); });
}

/// Returns the name of the channel that a call about rules refers to.
string channel_for(const Place& place, const string& given, const session::Definition& definition) {
    if (place.domain != session::Domain::user) return session::facts_of(place.domain).channel;
    require(session::domain_of_channel(given) == session::Domain::user, LTTNG_ERR_INVALID_CHANNEL_DOMAIN);
    if (!given.empty()) return given;
    require(definition.find_channel(session::default_channel_name) != nullptr ||
                std::ranges::all_of(definition.channels, &session::Channel::is_for_loggers),
            LTTNG_ERR_NEED_CHANNEL_NAME);
    return session::default_channel_name;
}

/// Callers leave a handle's type of buffers at zero once the session has a channel.
void create_if_missing(session::Editor& editor, const Place& place, const string& channel) {
    const session::Definition& definition = editor.definition();
    if (definition.find_channel(channel) == nullptr)
        editor.enable_channel(channel,
                              {.scheme = definition.channels.empty() ? place.scheme : definition.scheme});
}

void enable_rule(const Place& place, const string& given, session::Rule rule) {
    try {
        if (place.domain != session::Domain::user) rule = session::logger_rule(rule.logger);
        if (!rule.filter.empty()) filter::compile(rule.filter);
    } catch (const UsageError& error) {
        throw Refusal{LTTNG_ERR_FILTER_INVAL, error.what()};
    }
    edit(place.session, [&](session::Editor& editor) {
        const string channel = channel_for(place, given, editor.definition());
        create_if_missing(editor, place, channel);
        require(editor.enable_rule(channel, rule), LTTNG_ERR_UST_EVENT_ENABLED);
    });
}

void disable_rules(const Place& place, const string& given, const string& pattern) {
    edit(place.session, [&](session::Editor& editor) {
        editor.disable_rules(channel_for(place, given, editor.definition()), if_given(pattern));
    });
}

void add_context(const Place& place, const string& given, const Context& context) {
    const string name = context.is_counter
                            ? xml::counter_name(context.counter_type, context.counter_config, context.name)
                            : context.name;
    edit(place.session, [&](session::Editor& editor) {
        const bool is_for_loggers = place.domain != session::Domain::user;
        const std::optional<string> channel =
            is_for_loggers ? session::facts_of(place.domain).channel : if_given(given);
        if (is_for_loggers || (!channel && editor.definition().channels.empty()))
            create_if_missing(editor, place, channel.value_or(session::default_channel_name));
        require(!channel || editor.definition().find_channel(*channel) != nullptr,
                LTTNG_ERR_UST_CHAN_NOT_FOUND);
        const auto is_open = [&](const session::Channel& each) {
            return !each.sealed && channel.value_or(each.name) == each.name;
        };
        require(std::ranges::any_of(editor.definition().channels, is_open), LTTNG_ERR_TRACE_ALREADY_STARTED);
        require(editor.add_context(channel, name), LTTNG_ERR_UST_CONTEXT_EXIST);
    });
}

// Trackers

bool allows_all(const session::Editor& editor, shm::Attribute attribute) {
    return editor.definition().trackers.at(static_cast<size_t>(attribute)).allows_all;
}

void set_policy(const string& name, shm::Attribute attribute, lttng_tracking_policy policy) {
    edit(name, [&](session::Editor& editor) {
        if (allows_all(editor, attribute) || policy != LTTNG_TRACKING_POLICY_INCLUDE_SET)
            editor.track_all(attribute, policy == LTTNG_TRACKING_POLICY_INCLUDE_ALL);
    });
}

void track(const string& name, shm::Attribute attribute, const string& value, bool adds) {
    edit(name, [&](session::Editor& editor) {
        require(!allows_all(editor, attribute), LTTNG_ERR_PROCESS_ATTR_TRACKER_INVALID_TRACKING_POLICY);
        require(adds ? editor.track(attribute, value) : editor.untrack(attribute, value),
                adds ? LTTNG_ERR_PROCESS_ATTR_EXISTS : LTTNG_ERR_PROCESS_ATTR_MISSING);
    });
}

// Rotation and snapshots

string rotate(const string& name) { return Control(find_session(name)).rotate().folder; }

void schedule(const string& name, uint64_t microseconds, uint64_t bytes, bool adds) {
    require(!adds || microseconds >= 1000 || bytes != 0, LTTNG_ERR_INVALID);
    edit(name, [&](session::Editor& editor) {
        adds ? editor.enable_rotation({microseconds, bytes}) : editor.disable_rotation({microseconds, bytes});
    });
}

session::SnapshotOutput output_of(const SnapshotRequest& wanted) {
    return {.name = wanted.name, .folder = output_at(wanted.destination), .max_bytes = wanted.max_bytes};
}

uint32_t add_output(const string& name, const SnapshotRequest& wanted) {
    Control control(find_session(name));
    control.require_free_snapshot_output();
    require(!wanted.destination.url.empty(), LTTNG_ERR_INVALID);
    return control.add_snapshot_output(output_of(wanted)).id;
}

void delete_output(const string& name, const string& id_or_name) {
    Control(find_session(name)).delete_snapshot_output(id_or_name);
}

void take_snapshot(const string& name, const SnapshotRequest& wanted) {
    Control control(find_session(name));
    control.require_snapshots();
    require_success(control.take_snapshot(output_of(wanted)).diagnostics);
}

// Files

std::optional<std::filesystem::path> path_of(const string& url) {
    return url.empty() ? std::nullopt : std::optional(xml::folder_of_url(url, "the URL"));
}

void save(const SaveRequest& wanted) {
    if (!wanted.session.empty()) find_session(wanted.session);
    xml::save({if_given(wanted.session), path_of(wanted.folder), wanted.replaces, wanted.omits_output});
}

void load(const LoadRequest& wanted) {
    xml::load({if_given(wanted.session),
               path_of(wanted.path),
               wanted.replaces,
               {if_given(wanted.new_name), if_given(output_at(wanted.new_output))},
               tracing_group});
}

constexpr std::pair<ErrorCode, lttng_error_code> lttng_codes[] = {
    {ErrorCode::no_permission, LTTNG_ERR_EPERM},
    {ErrorCode::no_such_session, LTTNG_ERR_SESS_NOT_FOUND},
    {ErrorCode::session_exists, LTTNG_ERR_EXIST_SESS},
    {ErrorCode::never_started, LTTNG_ERR_START_SESSION_ONCE},
    {ErrorCode::not_recording, LTTNG_ERR_SESSION_NOT_STARTED},
    {ErrorCode::no_channels, LTTNG_ERR_NO_CHANNEL},
    {ErrorCode::no_such_channel, LTTNG_ERR_UST_CHAN_NOT_FOUND},
    {ErrorCode::channel_name_needed, LTTNG_ERR_NEED_CHANNEL_NAME},
    {ErrorCode::other_buffer_scheme, LTTNG_ERR_BUFFER_TYPE_MISMATCH},
    {ErrorCode::other_domain, LTTNG_ERR_INVALID_CHANNEL_DOMAIN},
    {ErrorCode::no_such_rule, LTTNG_ERR_UST_EVENT_NOT_FOUND},
    {ErrorCode::cannot_rotate, LTTNG_ERR_ROTATION_NOT_AVAILABLE},
    {ErrorCode::schedule_exists, LTTNG_ERR_ROTATION_SCHEDULE_SET},
    {ErrorCode::no_such_schedule, LTTNG_ERR_ROTATION_SCHEDULE_NOT_SET},
    {ErrorCode::takes_no_snapshots, LTTNG_ERR_NOT_SNAPSHOT_SESSION},
    {ErrorCode::snapshot_output_exists, LTTNG_ERR_SNAPSHOT_OUTPUT_EXIST},
    {ErrorCode::file_exists, LTTNG_ERR_SAVE_FILE_EXIST},
    {ErrorCode::not_saved, LTTNG_ERR_LOAD_SESSION_NOENT},
    {ErrorCode::invalid_file, LTTNG_ERR_LOAD_INVALID_CONFIG},
    {ErrorCode::invalid_channel_name, LTTNG_ERR_INVALID_CHANNEL_NAME},
    {ErrorCode::trigger_exists, LTTNG_ERR_TRIGGER_EXISTS},
    {ErrorCode::no_such_trigger, LTTNG_ERR_TRIGGER_NOT_FOUND},
    {ErrorCode::no_such_user, LTTNG_ERR_USER_NOT_FOUND},
    {ErrorCode::no_such_group, LTTNG_ERR_GROUP_NOT_FOUND},
};

/// Turns the exception that is being handled into a Refusal.
Refusal explain_exception(lttng_error_code failure, lttng_error_code mistake) {
    try {
        throw;
    } catch (const Refusal& refusal) {
        return refusal;
    } catch (const SystemError& error) {
        return {error.number() == EACCES || error.number() == EPERM ? LTTNG_ERR_EPERM : failure,
                error.what()};
    } catch (const Error& error) {
        for (const auto& [own, lttngs] : lttng_codes) {
            if (own == error.code()) return {lttngs, error.what()};
        }
        return {error.code() >= ErrorCode::usage ? mistake : failure, error.what()};
    } catch (const std::exception& error) {
        return {failure, error.what()};
    }
}

/// Leaves the reply empty unless the request is for this operation.
class Call {
public:
    explicit Call(Words request) : request_(std::move(request)) {}

    const Words& reply() const { return reply_; }

    template <typename Result, typename... Arguments, typename Function>
    void handle(const Operation<Result(Arguments...)>& operation, Function function) {
        if (operation.name != request_[0]) return;
        auto arguments = [&]<size_t... Place>(std::index_sequence<Place...>) {
            return std::tuple(from_word<Arguments>(request_.at(2 + Place))...);
        }
        (std::index_sequence_for<Arguments...>());
        try {
            reply_ = {to_word(LTTNG_OK), ""};
            if constexpr (std::is_void_v<Result>) {
                std::apply(function, std::move(arguments));
            } else {
                reply_[1] = to_word<Result>(std::apply(function, std::move(arguments)));
            }
        } catch (...) {
            const Refusal refusal = explain_exception(operation.failure, operation.mistake);
            reply_ = {to_word(refusal.code), refusal.cause};
        }
    }

private:
    Words request_;
    Words reply_;
};

}  // namespace

std::string answer(const std::string& request) {
    Words words = session::decode<Words>(request);
    tracing_group = if_given(words.at(1));
    Call call(std::move(words));
    call.handle(operation::check, check);
    call.handle(operation::create, create);
    call.handle(operation::destroy, destroy);
    call.handle(operation::set_output, set_output);
    call.handle(operation::set_buffer_folder, set_buffer_folder);
    call.handle(operation::start, start);
    call.handle(operation::stop, stop);
    call.handle(operation::clear, clear);
    call.handle(operation::regenerate_metadata, regenerate_metadata);
    call.handle(operation::dump_state, dump_state);
    call.handle(operation::list_sessions, list_sessions);
    call.handle(operation::describe, describe);
    call.handle(operation::define, define);
    call.handle(operation::count_discarded, count_discarded);
    call.handle(operation::list_tracepoints, list_tracepoints);
    call.handle(operation::enable_channel, enable_channel);
    call.handle(operation::disable_channel, disable_channel);
    call.handle(operation::enable_rule, enable_rule);
    call.handle(operation::disable_rules, disable_rules);
    call.handle(operation::add_context, add_context);
    call.handle(operation::set_policy, set_policy);
    call.handle(operation::track, track);
    call.handle(operation::rotate, rotate);
    call.handle(operation::schedule, schedule);
    call.handle(operation::add_output, add_output);
    call.handle(operation::delete_output, delete_output);
    call.handle(operation::take_snapshot, take_snapshot);
    call.handle(operation::save, save);
    call.handle(operation::load, load);
    call.handle(operation::add_trigger, register_trigger);
    call.handle(operation::remove_trigger, unregister_trigger);
    call.handle(operation::count_errors, count_errors);
    call.handle(operation::list_triggers, triggers::all_triggers);
    call.handle(operation::add_subscriber, triggers::create_subscriber);
    call.handle(operation::subscribe, change_subscription);
    call.handle(operation::check_collectors, check_collectors);
    if (call.reply().empty())
        return session::encode(Words{to_word(LTTNG_ERR_UND), "the library is of another version"});
    return session::encode(call.reply());
}

}  // namespace furrow::ctl
