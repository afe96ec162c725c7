#pragma once

#include <lttng/lttng.h>

#include "compat/ctl/words.hpp"
#include "session/model/definition.hpp"
#include "session/model/settings.hpp"
#include "triggers/model/trigger.hpp"

// What liblttng-ctl asks of `furrow control`. The work is done there because it needs a process of its own:
// it forks, takes file locks, handles SIGBUS and raises limits.
//
// Both messages are Words, in the file that is the command's standard input:
//     request:  the operation's name, the tracing group or "", the arguments
//     reply:    an lttng_error_code; then the result, or the cause of the failure
namespace furrow::ctl {

/// How a call fails, on both sides.
struct Refusal {
    lttng_error_code code;
    std::string cause = {};
};

inline void require(bool holds, lttng_error_code code = LTTNG_ERR_INVALID) {
    if (!holds) throw Refusal{code};
}

/// An empty string is one that the caller has not given, here and in all arguments.
struct Destination {
    std::string url;
    std::string data_url;

    auto members() { return std::tie(url, data_url); }
};

struct SessionRequest {
    std::string name;
    bool has_output = false;
    Destination output = {};
    bool takes_snapshots = false;
    uint32_t live_timer = 0;

    auto members() { return std::tie(name, has_output, output, takes_snapshots, live_timer); }
};

struct SessionFacts {
    std::string name;
    std::string listed_path;
    session::Settings settings;
    bool is_recording = false;

    auto members() { return std::tie(name, listed_path, settings, is_recording); }
};

/// What an lttng_handle names.
struct Place {
    std::string session;
    session::Domain domain = session::Domain::user;
    shm::Scheme scheme = shm::Scheme::per_user;

    auto members() { return std::tie(session, domain, scheme); }
};

struct Context {
    /// As it is typed; for a counter, as it is in the trace.
    std::string name;
    bool is_counter = false;
    uint32_t counter_type = 0;
    uint64_t counter_config = 0;

    auto members() { return std::tie(name, is_counter, counter_type, counter_config); }
};

struct FieldFacts {
    std::string name;
    lttng_event_field_type type = LTTNG_EVENT_FIELD_OTHER;
    bool is_unwritten = false;

    auto members() { return std::tie(name, type, is_unwritten); }
};

struct Tracepoint {
    pid_t process = 0;
    std::string name;
    int32_t level = 0;
    std::vector<FieldFacts> fields;

    auto members() { return std::tie(process, name, level, fields); }
};

struct SnapshotRequest {
    std::string name;
    Destination destination;
    uint64_t max_bytes = 0;

    auto members() { return std::tie(name, destination, max_bytes); }
};

struct SaveRequest {
    std::string session;
    std::string folder;
    bool replaces = false;
    bool omits_output = false;

    auto members() { return std::tie(session, folder, replaces, omits_output); }
};

struct LoadRequest {
    std::string session;
    std::string path;
    bool replaces = false;
    std::string new_name;
    Destination new_output;

    auto members() { return std::tie(session, path, replaces, new_name, new_output); }
};

struct CollectorHealth {
    std::string name;
    bool answers = false;

    auto members() { return std::tie(name, answers); }
};

template <typename Signature>
struct Operation {
    std::string_view name;
    /// The codes for an Error and for a UsageError that carry no code of their own.
    lttng_error_code failure = LTTNG_ERR_UNK;
    lttng_error_code mistake = LTTNG_ERR_INVALID;
};

/// The first argument of most is the session's name.
namespace operation {

using std::string;

constexpr Operation<void()> check{"check", LTTNG_ERR_NO_SESSIOND};
/// Returns the session's name.
constexpr Operation<string(SessionRequest)> create{"create", LTTNG_ERR_SESSION_FAIL};
/// Returns the last archive, if the session has been rotated.
constexpr Operation<string(string)> destroy{"destroy"};
constexpr Operation<void(string, Destination)> set_output{"set-output", LTTNG_ERR_SET_URL};
constexpr Operation<void(string, string)> set_buffer_folder{"set-buffer-folder", LTTNG_ERR_CREATE_DIR_FAIL};
constexpr Operation<void(string)> start{"start", LTTNG_ERR_UST_START_FAIL};
constexpr Operation<void(string)> stop{"stop", LTTNG_ERR_UST_STOP_FAIL};
constexpr Operation<void(string)> clear{"clear", LTTNG_ERR_CLEAR_FAIL_CONSUMER};
constexpr Operation<void(string)> regenerate_metadata{"regenerate-metadata", LTTNG_ERR_UST_META_FAIL};
constexpr Operation<void(string)> dump_state{"dump-state", LTTNG_ERR_REGEN_STATEDUMP_FAIL};

constexpr Operation<std::vector<SessionFacts>()> list_sessions{"list-sessions"};
constexpr Operation<SessionFacts(string)> describe{"describe"};
constexpr Operation<session::Definition(string)> define{"define"};
/// The result is indexed by channel number.
constexpr Operation<std::vector<uint64_t>(string)> count_discarded{"count-discarded"};
/// Or the loggers of the domain. The second argument is whether to include the fields.
constexpr Operation<std::vector<Tracepoint>(session::Domain, bool)> list_tracepoints{"list-tracepoints",
                                                                                     LTTNG_ERR_UST_LIST_FAIL};

/// The last argument is whether the channel's `overwrite` counts.
constexpr Operation<void(Place, session::Channel, bool)> enable_channel{"enable-channel",
                                                                        LTTNG_ERR_UST_CHAN_FAIL};
// The second argument of these is the channel's name.
constexpr Operation<void(Place, string)> disable_channel{"disable-channel", LTTNG_ERR_UST_CHAN_DISABLE_FAIL};
/// Only the `logger` member of a rule for loggers is used.
constexpr Operation<void(Place, string, session::Rule)> enable_rule{"enable-rule", LTTNG_ERR_UST_ENABLE_FAIL};
constexpr Operation<void(Place, string, string)> disable_rules{"disable-rules", LTTNG_ERR_UST_DISABLE_FAIL};
constexpr Operation<void(Place, string, Context)> add_context{"add-context", LTTNG_ERR_UST_CONTEXT_INVAL,
                                                              LTTNG_ERR_UST_CONTEXT_INVAL};

constexpr Operation<void(string, shm::Attribute, lttng_tracking_policy)> set_policy{"set-policy"};
/// The last argument is whether to add the value.
constexpr Operation<void(string, shm::Attribute, string, bool)> track{"track"};

/// Returns the archive's location.
constexpr Operation<string(string)> rotate{"rotate", LTTNG_ERR_ROTATION_FAIL_CONSUMER};
/// Microseconds, bytes, and whether to add the schedule.
constexpr Operation<void(string, uint64_t, uint64_t, bool)> schedule{"schedule"};

/// Returns the new output's id.
constexpr Operation<uint32_t(string, SnapshotRequest)> add_output{"add-output", LTTNG_ERR_SET_URL};
constexpr Operation<void(string, string)> delete_output{"delete-output", LTTNG_ERR_INVALID};
constexpr Operation<void(string, SnapshotRequest)> take_snapshot{"take-snapshot", LTTNG_ERR_SNAPSHOT_FAIL};

constexpr Operation<void(SaveRequest)> save{"save", LTTNG_ERR_SAVE_IO_FAIL};
constexpr Operation<void(LoadRequest)> load{"load", LTTNG_ERR_LOAD_IO_FAIL};

/// Returns the trigger's name.
constexpr Operation<string(triggers::Trigger)> add_trigger{"add-trigger", LTTNG_ERR_UNK,
                                                           LTTNG_ERR_INVALID_TRIGGER};
// These two find the trigger by its name, if it has one, and by what it does.
constexpr Operation<void(triggers::Trigger)> remove_trigger{"remove-trigger"};
constexpr Operation<triggers::TriggerCounts(triggers::Trigger)> count_errors{"count-errors"};
constexpr Operation<std::vector<triggers::Trigger>()> list_triggers{"list-triggers"};

/// Returns the subscriber's folder, whose name is the first argument of the next.
constexpr Operation<string()> add_subscriber{"add-subscriber"};
/// The last argument is whether to add the subscription. Returns whether that has changed anything.
constexpr Operation<bool(string, triggers::Condition, bool)> subscribe{"subscribe"};

constexpr Operation<std::vector<CollectorHealth>()> check_collectors{"check-collectors"};

}  // namespace operation
}  // namespace furrow::ctl
