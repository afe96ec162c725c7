// <lttng/action/*.h>, other than paths.

#include "compat/ctl/trigger_objects.hpp"

using namespace furrow;
using namespace furrow::ctl;

namespace furrow::ctl {

/// In the order of triggers::Action::Kind.
constexpr std::array action_types{LTTNG_ACTION_TYPE_NOTIFY,           LTTNG_ACTION_TYPE_START_SESSION,
                                  LTTNG_ACTION_TYPE_STOP_SESSION,     LTTNG_ACTION_TYPE_ROTATE_SESSION,
                                  LTTNG_ACTION_TYPE_SNAPSHOT_SESSION, LTTNG_ACTION_TYPE_INCREMENT_MAP_VALUE};

triggers::Action model_of(const lttng_action& action) {
    triggers::Action model{.kind = static_cast<triggers::Action::Kind>(
                               std::ranges::find(action_types, action.type) - action_types.begin()),
                           .rate = action.rate,
                           .session = action.session,
                           .channel = action.channel,
                           .key = action.key};
    if (!action.output) return model;
    const auto& [url, data_url] = action.output->destination;
    model.snapshot = {0, action.output->name, relay::output_of_url(url, data_url),
                      action.output->max_bytes == UINT64_MAX ? 0 : action.output->max_bytes};
    return model;
}

Reference<lttng_action> object_of(const triggers::Action& action) {
    Reference<lttng_action> object(new lttng_action{{},
                                                    action_types.at(static_cast<size_t>(action.kind)),
                                                    {action.rate},
                                                    action.session,
                                                    {},
                                                    action.channel,
                                                    action.key});
    if (const session::SnapshotOutput& output = action.snapshot; output != session::SnapshotOutput())
        object->output.reset(new lttng_snapshot_output{0,
                                                       output.max_bytes == 0 ? UINT64_MAX : output.max_bytes,
                                                       output.name, destination_of(output.folder)});
    return object;
}

}  // namespace furrow::ctl

namespace {

lttng_rate_policy* create_policy(uint64_t count, bool is_once) {
    return count == 0 ? nullptr : new (std::nothrow) lttng_rate_policy{{count, is_once}};
}

lttng_rate_policy_status get_count(const lttng_rate_policy* policy, bool is_once, uint64_t* count) {
    return status_of<lttng_rate_policy_status>([&] {
        require(needed(policy).is_once == is_once);
        needed(count) = policy->count;
    });
}

}  // namespace

lttng_rate_policy* lttng_rate_policy_every_n_create(uint64_t count) { return create_policy(count, false); }
lttng_rate_policy* lttng_rate_policy_once_after_n_create(uint64_t count) {
    return create_policy(count, true);
}
void lttng_rate_policy_destroy(lttng_rate_policy* policy) { delete policy; }

lttng_rate_policy_type lttng_rate_policy_get_type(const lttng_rate_policy* policy) {
    if (policy == nullptr) return LTTNG_RATE_POLICY_TYPE_UNKNOWN;
    return policy->is_once ? LTTNG_RATE_POLICY_TYPE_ONCE_AFTER_N : LTTNG_RATE_POLICY_TYPE_EVERY_N;
}

lttng_rate_policy_status lttng_rate_policy_every_n_get_interval(const lttng_rate_policy* policy,
                                                                uint64_t* count) {
    return get_count(policy, false, count);
}

lttng_rate_policy_status lttng_rate_policy_once_after_n_get_threshold(const lttng_rate_policy* policy,
                                                                      uint64_t* count) {
    return get_count(policy, true, count);
}

lttng_action_type lttng_action_get_type(const lttng_action* action) {
    return action != nullptr ? action->type : LTTNG_ACTION_TYPE_UNKNOWN;
}

void lttng_action_destroy(lttng_action* action) { Release()(action); }

#define FURROW_DEFINE_ACTION(name, type)                                                               \
    lttng_action* lttng_action_##name##_create() { return new (std::nothrow) lttng_action{{}, type}; } \
    lttng_action_status lttng_action_##name##_set_rate_policy(lttng_action* action,                    \
                                                              const lttng_rate_policy* policy) {       \
        return status_of<lttng_action_status>([&] { of_type(action, type).rate = needed(policy); });   \
    }                                                                                                  \
    lttng_action_status lttng_action_##name##_get_rate_policy(const lttng_action* action,              \
                                                              const lttng_rate_policy** policy) {      \
        return status_of<lttng_action_status>([&] { needed(policy) = &of_type(action, type).rate; });  \
    }

#define FURROW_DEFINE_SESSION_ACTION(kind, type)                                                           \
    FURROW_DEFINE_ACTION(kind, type)                                                                       \
    lttng_action_status lttng_action_##kind##_set_session_name(lttng_action* action, const char* name) {   \
        return status_of<lttng_action_status>([&] { of_type(action, type).session = filled_text(name); }); \
    }                                                                                                      \
    lttng_action_status lttng_action_##kind##_get_session_name(const lttng_action* action,                 \
                                                               const char** name) {                        \
        return status_of<lttng_action_status>([&] { give_text(of_type(action, type).session, name); });    \
    }

FURROW_DEFINE_ACTION(notify, LTTNG_ACTION_TYPE_NOTIFY)
FURROW_DEFINE_SESSION_ACTION(start_session, LTTNG_ACTION_TYPE_START_SESSION)
FURROW_DEFINE_SESSION_ACTION(stop_session, LTTNG_ACTION_TYPE_STOP_SESSION)
FURROW_DEFINE_SESSION_ACTION(rotate_session, LTTNG_ACTION_TYPE_ROTATE_SESSION)
FURROW_DEFINE_SESSION_ACTION(snapshot_session, LTTNG_ACTION_TYPE_SNAPSHOT_SESSION)

lttng_action_status lttng_action_snapshot_session_set_output(lttng_action* action,
                                                             lttng_snapshot_output* output) {
    return status_of<lttng_action_status>(
        [&] { of_type(action, LTTNG_ACTION_TYPE_SNAPSHOT_SESSION).output.reset(&needed(output)); });
}

lttng_action_status lttng_action_snapshot_session_get_output(const lttng_action* action,
                                                             const lttng_snapshot_output** output) {
    return status_of<lttng_action_status>([&] {
        return (needed(output) = of_type(action, LTTNG_ACTION_TYPE_SNAPSHOT_SESSION).output.get()) != nullptr;
    });
}

lttng_action* lttng_action_list_create() {
    return new (std::nothrow) lttng_action{{}, LTTNG_ACTION_TYPE_LIST};
}

lttng_action_status lttng_action_list_add_action(lttng_action* list, lttng_action* action) {
    return status_of<lttng_action_status>([&] {
        require(needed(action).type != LTTNG_ACTION_TYPE_LIST);
        of_type(list, LTTNG_ACTION_TYPE_LIST).members.push_back(another_reference(action));
    });
}

lttng_action_status lttng_action_list_get_count(const lttng_action* list, unsigned int* count) {
    return status_of<lttng_action_status>(
        [&] { needed(count) = of_type(list, LTTNG_ACTION_TYPE_LIST).members.size(); });
}

const lttng_action* lttng_action_list_get_at_index(const lttng_action* list, unsigned int index) {
    return list != nullptr && index < list->members.size() ? list->members[index].get() : nullptr;
}
