// <lttng/rotation.h>, <lttng/location.h>, <lttng/clear.h>, and the handles by which LTTng's callers wait.
// Here the work is done before a handle exists.

#include <memory>
#include <optional>

#include "compat/ctl/outputs.hpp"

using namespace furrow;
using namespace furrow::ctl;

struct lttng_rotation_handle {
    lttng_trace_archive_location location;
};

struct lttng_destruction_handle {
    lttng_trace_archive_location location;
};

struct lttng_clear_handle {};

struct lttng_rotation_schedule {
    lttng_rotation_schedule_type type;
    /// Microseconds or bytes; 0 until it is set.
    uint64_t value = 0;
};

struct lttng_rotation_schedules {
    std::vector<lttng_rotation_schedule> list;
};

namespace {

template <typename Value, typename Get>
lttng_trace_archive_location_status tell(const lttng_trace_archive_location* location, bool of_relay,
                                         Value* to, Get get) {
    if (location == nullptr || to == nullptr || location->relay.has_value() != of_relay)
        return LTTNG_TRACE_ARCHIVE_LOCATION_STATUS_INVALID;
    *to = get();
    return LTTNG_TRACE_ARCHIVE_LOCATION_STATUS_OK;
}

lttng_rotation_status get_value(const lttng_rotation_schedule* schedule, lttng_rotation_schedule_type type,
                                uint64_t* value) {
    if (schedule == nullptr || schedule->type != type || value == nullptr)
        return LTTNG_ROTATION_STATUS_INVALID;
    *value = schedule->value;
    return *value != 0 ? LTTNG_ROTATION_STATUS_OK : LTTNG_ROTATION_STATUS_UNAVAILABLE;
}

lttng_rotation_status set_value(lttng_rotation_schedule* schedule, lttng_rotation_schedule_type type,
                                uint64_t value) {
    if (schedule == nullptr || schedule->type != type || value == 0 || value == UINT64_MAX)
        return LTTNG_ROTATION_STATUS_INVALID;
    schedule->value = value;
    return LTTNG_ROTATION_STATUS_OK;
}

lttng_rotation_status change_schedule(const char* session_name, const lttng_rotation_schedule* schedule,
                                      bool adds) {
    switch (code_of([&] {
        const bool is_periodic = needed(schedule).type == LTTNG_ROTATION_SCHEDULE_TYPE_PERIODIC;
        require(schedule->value != 0);
        call(operation::schedule, needed_text(session_name), is_periodic ? schedule->value : 0,
             is_periodic ? 0 : schedule->value, adds);
    })) {
        case LTTNG_OK: return LTTNG_ROTATION_STATUS_OK;
        case LTTNG_ERR_INVALID: return LTTNG_ROTATION_STATUS_INVALID;
        // It has the number of SCHEDULE_NOT_SET.
        case LTTNG_ERR_ROTATION_SCHEDULE_SET:
        case LTTNG_ERR_ROTATION_SCHEDULE_NOT_SET: return LTTNG_ROTATION_STATUS_SCHEDULE_ALREADY_SET;
        default: return LTTNG_ROTATION_STATUS_ERROR;
    }
}

}  // namespace

lttng_trace_archive_location_type lttng_trace_archive_location_get_type(
    const lttng_trace_archive_location* location) {
    if (location == nullptr) return LTTNG_TRACE_ARCHIVE_LOCATION_TYPE_UNKNOWN;
    return location->relay.has_value() ? LTTNG_TRACE_ARCHIVE_LOCATION_TYPE_RELAY
                                       : LTTNG_TRACE_ARCHIVE_LOCATION_TYPE_LOCAL;
}

lttng_trace_archive_location_status lttng_trace_archive_location_local_get_absolute_path(
    const lttng_trace_archive_location* location, const char** absolute_path) {
    return tell(location, false, absolute_path, [&] { return location->output.c_str(); });
}

lttng_trace_archive_location_status lttng_trace_archive_location_relay_get_host(
    const lttng_trace_archive_location* location, const char** relay_host) {
    return tell(location, true, relay_host, [&] { return location->relay->host.c_str(); });
}

lttng_trace_archive_location_status lttng_trace_archive_location_relay_get_control_port(
    const lttng_trace_archive_location* location, uint16_t* control_port) {
    return tell(location, true, control_port, [&] { return location->relay->control_port; });
}

lttng_trace_archive_location_status lttng_trace_archive_location_relay_get_data_port(
    const lttng_trace_archive_location* location, uint16_t* data_port) {
    return tell(location, true, data_port, [&] { return location->relay->data_port; });
}

lttng_trace_archive_location_status lttng_trace_archive_location_relay_get_protocol_type(
    const lttng_trace_archive_location* location,
    lttng_trace_archive_location_relay_protocol_type* protocol) {
    return tell(location, true, protocol,
                [] { return LTTNG_TRACE_ARCHIVE_LOCATION_RELAY_PROTOCOL_TYPE_TCP; });
}

lttng_trace_archive_location_status lttng_trace_archive_location_relay_get_relative_path(
    const lttng_trace_archive_location* location, const char** relative_path) {
    return tell(location, true, relative_path, [&] { return location->relay->path.c_str(); });
}

int lttng_rotate_session(const char* session_name, lttng_rotation_immediate_descriptor* /*descriptor*/,
                         lttng_rotation_handle** rotation_handle) {
    return number_of([&] {
        lttng_trace_archive_location location(call(operation::rotate, needed_text(session_name)));
        if (rotation_handle != nullptr) *rotation_handle = new lttng_rotation_handle{std::move(location)};
    });
}

lttng_rotation_status lttng_rotation_handle_get_state(lttng_rotation_handle* rotation_handle,
                                                      lttng_rotation_state* rotation_state) {
    if (rotation_handle == nullptr || rotation_state == nullptr) return LTTNG_ROTATION_STATUS_INVALID;
    *rotation_state = LTTNG_ROTATION_STATE_COMPLETED;
    return LTTNG_ROTATION_STATUS_OK;
}

lttng_rotation_status lttng_rotation_handle_get_archive_location(
    lttng_rotation_handle* rotation_handle, const lttng_trace_archive_location** location) {
    if (rotation_handle == nullptr || location == nullptr) return LTTNG_ROTATION_STATUS_INVALID;
    *location = &rotation_handle->location;
    return LTTNG_ROTATION_STATUS_OK;
}

void lttng_rotation_handle_destroy(lttng_rotation_handle* rotation_handle) { delete rotation_handle; }

lttng_rotation_schedule* lttng_rotation_schedule_periodic_create() {
    return new (std::nothrow) lttng_rotation_schedule{LTTNG_ROTATION_SCHEDULE_TYPE_PERIODIC};
}

lttng_rotation_status lttng_rotation_schedule_periodic_get_period(const lttng_rotation_schedule* schedule,
                                                                  uint64_t* period_us) {
    return get_value(schedule, LTTNG_ROTATION_SCHEDULE_TYPE_PERIODIC, period_us);
}

lttng_rotation_status lttng_rotation_schedule_periodic_set_period(lttng_rotation_schedule* schedule,
                                                                  uint64_t period_us) {
    return set_value(schedule, LTTNG_ROTATION_SCHEDULE_TYPE_PERIODIC, period_us);
}

lttng_rotation_schedule* lttng_rotation_schedule_size_threshold_create() {
    return new (std::nothrow) lttng_rotation_schedule{LTTNG_ROTATION_SCHEDULE_TYPE_SIZE_THRESHOLD};
}

lttng_rotation_status lttng_rotation_schedule_size_threshold_get_threshold(
    const lttng_rotation_schedule* schedule, uint64_t* size_threshold_bytes) {
    return get_value(schedule, LTTNG_ROTATION_SCHEDULE_TYPE_SIZE_THRESHOLD, size_threshold_bytes);
}

lttng_rotation_status lttng_rotation_schedule_size_threshold_set_threshold(lttng_rotation_schedule* schedule,
                                                                           uint64_t size_threshold_bytes) {
    return set_value(schedule, LTTNG_ROTATION_SCHEDULE_TYPE_SIZE_THRESHOLD, size_threshold_bytes);
}

lttng_rotation_schedule_type lttng_rotation_schedule_get_type(const lttng_rotation_schedule* schedule) {
    return schedule != nullptr ? schedule->type : LTTNG_ROTATION_SCHEDULE_TYPE_UNKNOWN;
}

void lttng_rotation_schedule_destroy(lttng_rotation_schedule* schedule) { delete schedule; }

lttng_rotation_status lttng_session_add_rotation_schedule(const char* session_name,
                                                          const lttng_rotation_schedule* schedule) {
    return change_schedule(session_name, schedule, true);
}

lttng_rotation_status lttng_session_remove_rotation_schedule(const char* session_name,
                                                             const lttng_rotation_schedule* schedule) {
    return change_schedule(session_name, schedule, false);
}

int lttng_session_list_rotation_schedules(const char* session_name, lttng_rotation_schedules** schedules) {
    const lttng_error_code code = code_of([&] {
        needed(schedules) = nullptr;
        const session::RotationSchedule own = call(operation::define, needed_text(session_name)).rotation;
        auto made = std::make_unique<lttng_rotation_schedules>();
        if (own.microseconds != 0)
            made->list.push_back({LTTNG_ROTATION_SCHEDULE_TYPE_PERIODIC, own.microseconds});
        if (own.bytes != 0) made->list.push_back({LTTNG_ROTATION_SCHEDULE_TYPE_SIZE_THRESHOLD, own.bytes});
        *schedules = made.release();
    });
    return code == LTTNG_OK ? code : -code;
}

lttng_rotation_status lttng_rotation_schedules_get_count(const lttng_rotation_schedules* schedules,
                                                         unsigned int* count) {
    if (schedules == nullptr || count == nullptr) return LTTNG_ROTATION_STATUS_INVALID;
    *count = static_cast<unsigned int>(schedules->list.size());
    return LTTNG_ROTATION_STATUS_OK;
}

const lttng_rotation_schedule* lttng_rotation_schedules_get_at_index(
    const lttng_rotation_schedules* schedules, unsigned int index) {
    return schedules != nullptr && index < schedules->list.size() ? &schedules->list[index] : nullptr;
}

void lttng_rotation_schedules_destroy(lttng_rotation_schedules* schedules) { delete schedules; }

lttng_error_code lttng_destroy_session_ext(const char* session_name, lttng_destruction_handle** handle) {
    return code_of([&] {
        lttng_trace_archive_location location(call(operation::destroy, needed_text(session_name)));
        if (handle != nullptr) *handle = new lttng_destruction_handle{std::move(location)};
    });
}

lttng_destruction_handle_status lttng_destruction_handle_wait_for_completion(lttng_destruction_handle* handle,
                                                                             int /*timeout_ms*/) {
    return handle != nullptr ? LTTNG_DESTRUCTION_HANDLE_STATUS_COMPLETED
                             : LTTNG_DESTRUCTION_HANDLE_STATUS_INVALID;
}

lttng_destruction_handle_status lttng_destruction_handle_get_result(const lttng_destruction_handle* handle,
                                                                    lttng_error_code* result) {
    if (handle == nullptr || result == nullptr) return LTTNG_DESTRUCTION_HANDLE_STATUS_INVALID;
    *result = LTTNG_OK;
    return LTTNG_DESTRUCTION_HANDLE_STATUS_OK;
}

lttng_destruction_handle_status lttng_destruction_handle_get_rotation_state(
    const lttng_destruction_handle* handle, lttng_rotation_state* rotation_state) {
    if (handle == nullptr || rotation_state == nullptr) return LTTNG_DESTRUCTION_HANDLE_STATUS_INVALID;
    *rotation_state =
        handle->location.output.empty() ? LTTNG_ROTATION_STATE_NO_ROTATION : LTTNG_ROTATION_STATE_COMPLETED;
    return LTTNG_DESTRUCTION_HANDLE_STATUS_OK;
}

lttng_destruction_handle_status lttng_destruction_handle_get_archive_location(
    const lttng_destruction_handle* handle, const lttng_trace_archive_location** location) {
    if (handle == nullptr || location == nullptr || handle->location.output.empty())
        return LTTNG_DESTRUCTION_HANDLE_STATUS_INVALID;
    *location = &handle->location;
    return LTTNG_DESTRUCTION_HANDLE_STATUS_OK;
}

void lttng_destruction_handle_destroy(lttng_destruction_handle* handle) { delete handle; }

lttng_error_code lttng_clear_session(const char* session_name, lttng_clear_handle** handle) {
    return code_of([&] {
        call(operation::clear, needed_text(session_name));
        if (handle != nullptr) *handle = new lttng_clear_handle;
    });
}

lttng_clear_handle_status lttng_clear_handle_wait_for_completion(lttng_clear_handle* handle,
                                                                 int /*timeout_ms*/) {
    return handle != nullptr ? LTTNG_CLEAR_HANDLE_STATUS_COMPLETED : LTTNG_CLEAR_HANDLE_STATUS_INVALID;
}

lttng_clear_handle_status lttng_clear_handle_get_result(const lttng_clear_handle* handle,
                                                        lttng_error_code* result) {
    if (handle == nullptr || result == nullptr) return LTTNG_CLEAR_HANDLE_STATUS_INVALID;
    *result = LTTNG_OK;
    return LTTNG_CLEAR_HANDLE_STATUS_OK;
}

void lttng_clear_handle_destroy(lttng_clear_handle* handle) { delete handle; }
