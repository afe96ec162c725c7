// <lttng/tracker.h>.

#include "compat/ctl/client.hpp"

using namespace furrow;
using namespace furrow::ctl;
using shm::Attribute;

struct lttng_process_attr_values {
    Attribute attribute;
    std::vector<session::Tracker::Value> list = {};
};

struct lttng_process_attr_tracker_handle {
    std::string session;
    lttng_process_attr_values values;
    /// A session does not tell an empty set from none, so the handle keeps which of the two it has asked for.
    mutable bool excludes_all = false;
};

namespace {

using Handle = lttng_process_attr_tracker_handle;
using Status = lttng_process_attr_tracker_handle_status;
using Values = lttng_process_attr_values;

template <typename Body>
Status status_of(Body body) noexcept {
    switch (code_of(body)) {
        case LTTNG_OK: return LTTNG_PROCESS_ATTR_TRACKER_HANDLE_STATUS_OK;
        case LTTNG_ERR_PROCESS_ATTR_EXISTS: return LTTNG_PROCESS_ATTR_TRACKER_HANDLE_STATUS_EXISTS;
        case LTTNG_ERR_PROCESS_ATTR_MISSING: return LTTNG_PROCESS_ATTR_TRACKER_HANDLE_STATUS_MISSING;
        case LTTNG_ERR_INVALID: return LTTNG_PROCESS_ATTR_TRACKER_HANDLE_STATUS_INVALID;
        case LTTNG_ERR_SESS_NOT_FOUND: return LTTNG_PROCESS_ATTR_TRACKER_HANDLE_STATUS_SESSION_DOES_NOT_EXIST;
        case LTTNG_ERR_USER_NOT_FOUND: return LTTNG_PROCESS_ATTR_TRACKER_HANDLE_STATUS_USER_NOT_FOUND;
        case LTTNG_ERR_GROUP_NOT_FOUND: return LTTNG_PROCESS_ATTR_TRACKER_HANDLE_STATUS_GROUP_NOT_FOUND;
        case LTTNG_ERR_PROCESS_ATTR_TRACKER_INVALID_TRACKING_POLICY:
            return LTTNG_PROCESS_ATTR_TRACKER_HANDLE_STATUS_INVALID_TRACKING_POLICY;
        default: return LTTNG_PROCESS_ATTR_TRACKER_HANDLE_STATUS_ERROR;
    }
}

session::Tracker tracker_of(const std::string& session, Attribute attribute) {
    return call(operation::define, session).trackers[static_cast<size_t>(attribute)];
}

template <typename Value>
Status change(const Handle* handle, Attribute attribute, Value value, bool adds) noexcept {
    return status_of([&] {
        require(needed(handle).values.attribute == attribute);
        require(!handle->excludes_all, LTTNG_ERR_PROCESS_ATTR_TRACKER_INVALID_TRACKING_POLICY);
        if constexpr (std::is_pointer_v<Value>) {
            call(operation::track, handle->session, attribute, needed_text(value), adds);
        } else {
            call(operation::track, handle->session, attribute, std::to_string(value), adds);
        }
    });
}

template <typename Value>
lttng_process_attr_values_status tell(const Values* values, unsigned int index,
                                      lttng_process_attr_value_type type, Value* to) {
    if (values == nullptr || index >= values->list.size() || to == nullptr)
        return LTTNG_PROCESS_ATTR_VALUES_STATUS_INVALID;
    if (lttng_process_attr_values_get_type_at_index(values, index) != type)
        return LTTNG_PROCESS_ATTR_VALUES_STATUS_INVALID_TYPE;
    if constexpr (std::is_pointer_v<Value>) {
        *to = values->list[index].text.c_str();
    } else {
        *to = static_cast<Value>(values->list[index].number);
    }
    return LTTNG_PROCESS_ATTR_VALUES_STATUS_OK;
}

int track_process(const lttng_handle* handle, int process, bool adds) noexcept {
    return number_of([&] {
        const std::string session = place_of(handle).session;
        if (process == -1)
            return call(operation::set_policy, session, Attribute::process,
                        adds ? LTTNG_TRACKING_POLICY_INCLUDE_ALL : LTTNG_TRACKING_POLICY_EXCLUDE_ALL);
        require(process >= 0);
        if (adds) call(operation::set_policy, session, Attribute::process, LTTNG_TRACKING_POLICY_INCLUDE_SET);
        call(operation::track, session, Attribute::process, std::to_string(process), adds);
    });
}

}  // namespace

lttng_error_code lttng_session_get_tracker_handle(const char* session_name, lttng_domain_type domain,
                                                  lttng_process_attr process_attr,
                                                  Handle** out_tracker_handle) {
    return code_of([&] {
        needed(out_tracker_handle) = nullptr;
        const bool is_process = process_attr == LTTNG_PROCESS_ATTR_VIRTUAL_PROCESS_ID;
        const bool is_user = process_attr == LTTNG_PROCESS_ATTR_VIRTUAL_USER_ID;
        require(domain == LTTNG_DOMAIN_UST &&
                    (is_process || is_user || process_attr == LTTNG_PROCESS_ATTR_VIRTUAL_GROUP_ID),
                LTTNG_ERR_NOT_SUPPORTED);
        call(operation::describe, needed_text(session_name));
        *out_tracker_handle = new Handle{session_name,
                                         {is_process ? Attribute::process
                                          : is_user  ? Attribute::user
                                                     : Attribute::group}};
    });
}

void lttng_process_attr_tracker_handle_destroy(Handle* tracker_handle) { delete tracker_handle; }

Status lttng_process_attr_tracker_handle_get_tracking_policy(const Handle* tracker_handle,
                                                             lttng_tracking_policy* policy) {
    return status_of([&] {
        const Handle& handle = needed(tracker_handle);
        const session::Tracker tracker = tracker_of(handle.session, handle.values.attribute);
        needed(policy) = tracker.allows_all                               ? LTTNG_TRACKING_POLICY_INCLUDE_ALL
                         : tracker.allowed.empty() && handle.excludes_all ? LTTNG_TRACKING_POLICY_EXCLUDE_ALL
                                                                          : LTTNG_TRACKING_POLICY_INCLUDE_SET;
    });
}

Status lttng_process_attr_tracker_handle_set_tracking_policy(const Handle* tracker_handle,
                                                             lttng_tracking_policy policy) {
    return status_of([&] {
        const Handle& handle = needed(tracker_handle);
        require(static_cast<unsigned>(policy) <= LTTNG_TRACKING_POLICY_INCLUDE_SET);
        call(operation::set_policy, handle.session, handle.values.attribute, policy);
        handle.excludes_all = policy == LTTNG_TRACKING_POLICY_EXCLUDE_ALL;
    });
}

Status lttng_process_attr_tracker_handle_get_inclusion_set(Handle* tracker_handle, const Values** values) {
    return status_of([&] {
        Handle& handle = needed(tracker_handle);
        session::Tracker tracker = tracker_of(handle.session, handle.values.attribute);
        require(!tracker.allows_all, LTTNG_ERR_PROCESS_ATTR_TRACKER_INVALID_TRACKING_POLICY);
        handle.values.list = std::move(tracker.allowed);
        needed(values) = &handle.values;
    });
}

lttng_process_attr_values_status lttng_process_attr_values_get_count(const Values* values,
                                                                     unsigned int* count) {
    if (values == nullptr || count == nullptr) return LTTNG_PROCESS_ATTR_VALUES_STATUS_INVALID;
    *count = static_cast<unsigned int>(values->list.size());
    return LTTNG_PROCESS_ATTR_VALUES_STATUS_OK;
}

lttng_process_attr_value_type lttng_process_attr_values_get_type_at_index(const Values* values,
                                                                          unsigned int index) {
    if (values == nullptr || index >= values->list.size()) return LTTNG_PROCESS_ATTR_VALUE_TYPE_INVALID;
    if (values->attribute == Attribute::process) return LTTNG_PROCESS_ATTR_VALUE_TYPE_PID;
    const bool is_name = values->list[index].text.find_first_not_of("0123456789") != std::string::npos;
    if (values->attribute == Attribute::user)
        return is_name ? LTTNG_PROCESS_ATTR_VALUE_TYPE_USER_NAME : LTTNG_PROCESS_ATTR_VALUE_TYPE_UID;
    return is_name ? LTTNG_PROCESS_ATTR_VALUE_TYPE_GROUP_NAME : LTTNG_PROCESS_ATTR_VALUE_TYPE_GID;
}

Status lttng_process_attr_virtual_process_id_tracker_handle_add_pid(const Handle* process_id_tracker,
                                                                    pid_t vpid) {
    return change(process_id_tracker, Attribute::process, vpid, true);
}

Status lttng_process_attr_virtual_process_id_tracker_handle_remove_pid(const Handle* process_id_tracker,
                                                                       pid_t vpid) {
    return change(process_id_tracker, Attribute::process, vpid, false);
}

Status lttng_process_attr_virtual_user_id_tracker_handle_add_uid(const Handle* user_id_tracker, uid_t vuid) {
    return change(user_id_tracker, Attribute::user, vuid, true);
}

Status lttng_process_attr_virtual_user_id_tracker_handle_remove_uid(const Handle* user_id_tracker,
                                                                    uid_t vuid) {
    return change(user_id_tracker, Attribute::user, vuid, false);
}

Status lttng_process_attr_virtual_user_id_tracker_handle_add_user_name(const Handle* user_id_tracker,
                                                                       const char* virtual_user_name) {
    return change(user_id_tracker, Attribute::user, virtual_user_name, true);
}

Status lttng_process_attr_virtual_user_id_tracker_handle_remove_user_name(const Handle* user_id_tracker,
                                                                          const char* virtual_user_name) {
    return change(user_id_tracker, Attribute::user, virtual_user_name, false);
}

Status lttng_process_attr_virtual_group_id_tracker_handle_add_gid(const Handle* group_id_tracker,
                                                                  gid_t vgid) {
    return change(group_id_tracker, Attribute::group, vgid, true);
}

Status lttng_process_attr_virtual_group_id_tracker_handle_remove_gid(const Handle* group_id_tracker,
                                                                     gid_t vgid) {
    return change(group_id_tracker, Attribute::group, vgid, false);
}

Status lttng_process_attr_virtual_group_id_tracker_handle_add_group_name(const Handle* group_id_tracker,
                                                                         const char* virtual_group_name) {
    return change(group_id_tracker, Attribute::group, virtual_group_name, true);
}

Status lttng_process_attr_virtual_group_id_tracker_handle_remove_group_name(const Handle* group_id_tracker,
                                                                            const char* virtual_group_name) {
    return change(group_id_tracker, Attribute::group, virtual_group_name, false);
}

lttng_process_attr_values_status lttng_process_attr_values_get_pid_at_index(const Values* values,
                                                                            unsigned int index, pid_t* pid) {
    return tell(values, index, LTTNG_PROCESS_ATTR_VALUE_TYPE_PID, pid);
}

lttng_process_attr_values_status lttng_process_attr_values_get_uid_at_index(const Values* values,
                                                                            unsigned int index, uid_t* uid) {
    return tell(values, index, LTTNG_PROCESS_ATTR_VALUE_TYPE_UID, uid);
}

lttng_process_attr_values_status lttng_process_attr_values_get_user_name_at_index(const Values* values,
                                                                                  unsigned int index,
                                                                                  const char** user_name) {
    return tell(values, index, LTTNG_PROCESS_ATTR_VALUE_TYPE_USER_NAME, user_name);
}

lttng_process_attr_values_status lttng_process_attr_values_get_gid_at_index(const Values* values,
                                                                            unsigned int index, gid_t* gid) {
    return tell(values, index, LTTNG_PROCESS_ATTR_VALUE_TYPE_GID, gid);
}

lttng_process_attr_values_status lttng_process_attr_values_get_group_name_at_index(const Values* values,
                                                                                   unsigned int index,
                                                                                   const char** group_name) {
    return tell(values, index, LTTNG_PROCESS_ATTR_VALUE_TYPE_GROUP_NAME, group_name);
}

int lttng_track_pid(lttng_handle* handle, int pid) { return track_process(handle, pid, true); }
int lttng_untrack_pid(lttng_handle* handle, int pid) { return track_process(handle, pid, false); }

int lttng_list_tracker_pids(lttng_handle* handle, int* enabled, int32_t** pids, size_t* nr_pids) {
    return number_of([&] {
        const session::Tracker tracker = tracker_of(place_of(handle).session, Attribute::process);
        needed(enabled) = !tracker.allows_all;
        needed(nr_pids) = tracker.allowed.size();
        needed(pids) = nullptr;
        if (!tracker.allowed.empty()) *pids = allocate<int32_t>(*nr_pids);
        for (size_t index = 0; index < tracker.allowed.size(); ++index)
            (*pids)[index] = static_cast<int32_t>(tracker.allowed[index].number);
    });
}
