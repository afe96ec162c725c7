// The public functions of liblttng-ctl that have no counterpart here: triggers as objects, notifications,
// health checks and the kernel. They exist so that a program which refers to one still loads. None reads an
// argument, so the calling conventions let them be defined without any.

#include <lttng/lttng-error.h>

#include <type_traits>

#define FURROW_REFUSE(name, value) \
    extern "C" std::decay_t<decltype(value)> lttng_##name() { return value; }

namespace {
constexpr void* no_object = nullptr;
constexpr int not_supported = LTTNG_ERR_NOT_SUPPORTED;
}  // namespace

FURROW_REFUSE(action_destroy, void())
FURROW_REFUSE(action_path_destroy, void())
FURROW_REFUSE(condition_destroy, void())
FURROW_REFUSE(error_query_destroy, void())
FURROW_REFUSE(error_query_results_destroy, void())
FURROW_REFUSE(evaluation_destroy, void())
FURROW_REFUSE(event_expr_destroy, void())
FURROW_REFUSE(event_rule_destroy, void())
FURROW_REFUSE(health_destroy, void())
FURROW_REFUSE(kernel_probe_location_destroy, void())
FURROW_REFUSE(log_level_rule_destroy, void())
FURROW_REFUSE(notification_channel_destroy, void())
FURROW_REFUSE(notification_destroy, void())
FURROW_REFUSE(rate_policy_destroy, void())
FURROW_REFUSE(trigger_destroy, void())
FURROW_REFUSE(triggers_destroy, void())
FURROW_REFUSE(userspace_probe_location_destroy, void())
FURROW_REFUSE(userspace_probe_location_lookup_method_destroy, void())

FURROW_REFUSE(calibrate, -not_supported)
FURROW_REFUSE(event_set_userspace_probe_location, -not_supported)
FURROW_REFUSE(health_get_nr_threads, -not_supported)
FURROW_REFUSE(health_query, -not_supported)
FURROW_REFUSE(health_state, -not_supported)
FURROW_REFUSE(health_thread_state, -not_supported)
FURROW_REFUSE(disable_consumer, -not_supported)
FURROW_REFUSE(enable_consumer, -not_supported)
FURROW_REFUSE(list_syscalls, -not_supported)
FURROW_REFUSE(register_consumer, -not_supported)
FURROW_REFUSE(register_trigger, -not_supported)
FURROW_REFUSE(unregister_trigger, -not_supported)
FURROW_REFUSE(userspace_probe_location_function_get_binary_fd, -not_supported)
FURROW_REFUSE(userspace_probe_location_tracepoint_get_binary_fd, -not_supported)

FURROW_REFUSE(error_query_execute, not_supported)
FURROW_REFUSE(list_triggers, not_supported)
FURROW_REFUSE(register_trigger_with_automatic_name, not_supported)
FURROW_REFUSE(register_trigger_with_name, not_supported)

FURROW_REFUSE(event_expr_is_equal, false)

FURROW_REFUSE(action_list_create, no_object)
FURROW_REFUSE(action_list_get_at_index, no_object)
FURROW_REFUSE(action_notify_create, no_object)
FURROW_REFUSE(action_path_create, no_object)
FURROW_REFUSE(action_rotate_session_create, no_object)
FURROW_REFUSE(action_snapshot_session_create, no_object)
FURROW_REFUSE(action_start_session_create, no_object)
FURROW_REFUSE(action_stop_session_create, no_object)
FURROW_REFUSE(condition_buffer_usage_high_create, no_object)
FURROW_REFUSE(condition_buffer_usage_low_create, no_object)
FURROW_REFUSE(condition_event_rule_matches_create, no_object)
FURROW_REFUSE(condition_event_rule_matches_get_capture_descriptor_at_index, no_object)
FURROW_REFUSE(condition_session_consumed_size_create, no_object)
FURROW_REFUSE(condition_session_rotation_completed_create, no_object)
FURROW_REFUSE(condition_session_rotation_ongoing_create, no_object)
FURROW_REFUSE(error_query_action_create, no_object)
FURROW_REFUSE(error_query_condition_create, no_object)
FURROW_REFUSE(error_query_trigger_create, no_object)
FURROW_REFUSE(event_expr_app_specific_context_field_create, no_object)
FURROW_REFUSE(event_expr_app_specific_context_field_get_provider_name, no_object)
FURROW_REFUSE(event_expr_app_specific_context_field_get_type_name, no_object)
FURROW_REFUSE(event_expr_array_field_element_create, no_object)
FURROW_REFUSE(event_expr_array_field_element_get_parent_expr, no_object)
FURROW_REFUSE(event_expr_channel_context_field_create, no_object)
FURROW_REFUSE(event_expr_channel_context_field_get_name, no_object)
FURROW_REFUSE(event_expr_event_payload_field_create, no_object)
FURROW_REFUSE(event_expr_event_payload_field_get_name, no_object)
FURROW_REFUSE(event_get_userspace_probe_location, no_object)
FURROW_REFUSE(event_rule_jul_logging_create, no_object)
FURROW_REFUSE(event_rule_kernel_kprobe_create, no_object)
FURROW_REFUSE(event_rule_kernel_syscall_create, no_object)
FURROW_REFUSE(event_rule_kernel_tracepoint_create, no_object)
FURROW_REFUSE(event_rule_kernel_uprobe_create, no_object)
FURROW_REFUSE(event_rule_log4j_logging_create, no_object)
FURROW_REFUSE(event_rule_python_logging_create, no_object)
FURROW_REFUSE(event_rule_user_tracepoint_create, no_object)
FURROW_REFUSE(health_create_consumerd, no_object)
FURROW_REFUSE(health_create_relayd, no_object)
FURROW_REFUSE(health_create_sessiond, no_object)
FURROW_REFUSE(health_get_thread, no_object)
FURROW_REFUSE(health_thread_name, no_object)
FURROW_REFUSE(kernel_probe_location_address_create, no_object)
FURROW_REFUSE(kernel_probe_location_symbol_create, no_object)
FURROW_REFUSE(kernel_probe_location_symbol_get_name, no_object)
FURROW_REFUSE(log_level_rule_at_least_as_severe_as_create, no_object)
FURROW_REFUSE(log_level_rule_exactly_create, no_object)
FURROW_REFUSE(notification_channel_create, no_object)
FURROW_REFUSE(notification_get_const_condition, no_object)
FURROW_REFUSE(notification_get_const_evaluation, no_object)
FURROW_REFUSE(notification_get_const_trigger, no_object)
FURROW_REFUSE(notification_get_condition, no_object)
FURROW_REFUSE(notification_get_evaluation, no_object)
FURROW_REFUSE(notification_get_trigger, no_object)
FURROW_REFUSE(rate_policy_every_n_create, no_object)
FURROW_REFUSE(rate_policy_once_after_n_create, no_object)
FURROW_REFUSE(trigger_create, no_object)
FURROW_REFUSE(trigger_get_action, no_object)
FURROW_REFUSE(trigger_get_condition, no_object)
FURROW_REFUSE(trigger_get_const_action, no_object)
FURROW_REFUSE(trigger_get_const_condition, no_object)
FURROW_REFUSE(triggers_get_at_index, no_object)
FURROW_REFUSE(userspace_probe_location_function_create, no_object)
FURROW_REFUSE(userspace_probe_location_function_get_binary_path, no_object)
FURROW_REFUSE(userspace_probe_location_function_get_function_name, no_object)
FURROW_REFUSE(userspace_probe_location_get_lookup_method, no_object)
FURROW_REFUSE(userspace_probe_location_lookup_method_function_elf_create, no_object)
FURROW_REFUSE(userspace_probe_location_lookup_method_tracepoint_sdt_create, no_object)
FURROW_REFUSE(userspace_probe_location_tracepoint_create, no_object)
FURROW_REFUSE(userspace_probe_location_tracepoint_get_binary_path, no_object)
FURROW_REFUSE(userspace_probe_location_tracepoint_get_probe_name, no_object)
FURROW_REFUSE(userspace_probe_location_tracepoint_get_provider_name, no_object)

// LTTNG_ACTION_PATH_STATUS_INVALID
FURROW_REFUSE(action_path_get_index_at_index, -1)
FURROW_REFUSE(action_path_get_index_count, -1)

// LTTNG_ACTION_STATUS_ERROR
FURROW_REFUSE(action_list_add_action, -1)
FURROW_REFUSE(action_list_get_count, -1)
FURROW_REFUSE(action_notify_get_rate_policy, -1)
FURROW_REFUSE(action_notify_set_rate_policy, -1)
FURROW_REFUSE(action_rotate_session_get_rate_policy, -1)
FURROW_REFUSE(action_rotate_session_get_session_name, -1)
FURROW_REFUSE(action_rotate_session_set_rate_policy, -1)
FURROW_REFUSE(action_rotate_session_set_session_name, -1)
FURROW_REFUSE(action_snapshot_session_get_output, -1)
FURROW_REFUSE(action_snapshot_session_get_rate_policy, -1)
FURROW_REFUSE(action_snapshot_session_get_session_name, -1)
FURROW_REFUSE(action_snapshot_session_set_output, -1)
FURROW_REFUSE(action_snapshot_session_set_rate_policy, -1)
FURROW_REFUSE(action_snapshot_session_set_session_name, -1)
FURROW_REFUSE(action_start_session_get_rate_policy, -1)
FURROW_REFUSE(action_start_session_get_session_name, -1)
FURROW_REFUSE(action_start_session_set_rate_policy, -1)
FURROW_REFUSE(action_start_session_set_session_name, -1)
FURROW_REFUSE(action_stop_session_get_rate_policy, -1)
FURROW_REFUSE(action_stop_session_get_session_name, -1)
FURROW_REFUSE(action_stop_session_set_rate_policy, -1)
FURROW_REFUSE(action_stop_session_set_session_name, -1)

// LTTNG_ACTION_TYPE_UNKNOWN
FURROW_REFUSE(action_get_type, -1)

// LTTNG_CONDITION_STATUS_UNSUPPORTED
FURROW_REFUSE(condition_buffer_usage_get_channel_name, -5)
FURROW_REFUSE(condition_buffer_usage_get_domain_type, -5)
FURROW_REFUSE(condition_buffer_usage_get_session_name, -5)
FURROW_REFUSE(condition_buffer_usage_get_threshold, -5)
FURROW_REFUSE(condition_buffer_usage_get_threshold_ratio, -5)
FURROW_REFUSE(condition_buffer_usage_set_channel_name, -5)
FURROW_REFUSE(condition_buffer_usage_set_domain_type, -5)
FURROW_REFUSE(condition_buffer_usage_set_session_name, -5)
FURROW_REFUSE(condition_buffer_usage_set_threshold, -5)
FURROW_REFUSE(condition_buffer_usage_set_threshold_ratio, -5)
FURROW_REFUSE(condition_event_rule_matches_append_capture_descriptor, -5)
FURROW_REFUSE(condition_event_rule_matches_get_capture_descriptor_count, -5)
FURROW_REFUSE(condition_event_rule_matches_get_rule, -5)
FURROW_REFUSE(condition_session_consumed_size_get_session_name, -5)
FURROW_REFUSE(condition_session_consumed_size_get_threshold, -5)
FURROW_REFUSE(condition_session_consumed_size_set_session_name, -5)
FURROW_REFUSE(condition_session_consumed_size_set_threshold, -5)
FURROW_REFUSE(condition_session_rotation_get_session_name, -5)
FURROW_REFUSE(condition_session_rotation_set_session_name, -5)

// LTTNG_CONDITION_TYPE_UNKNOWN
FURROW_REFUSE(condition_get_type, -1)
FURROW_REFUSE(evaluation_get_type, -1)

// LTTNG_ERROR_QUERY_RESULTS_STATUS_ERROR
FURROW_REFUSE(error_query_results_get_count, -1)
FURROW_REFUSE(error_query_results_get_result, -1)

// LTTNG_ERROR_QUERY_RESULT_STATUS_ERROR
FURROW_REFUSE(error_query_result_counter_get_value, -1)
FURROW_REFUSE(error_query_result_get_description, -1)
FURROW_REFUSE(error_query_result_get_name, -1)

// LTTNG_ERROR_QUERY_RESULT_TYPE_UNKNOWN
FURROW_REFUSE(error_query_result_get_type, -1)

// LTTNG_EVALUATION_EVENT_RULE_MATCHES_STATUS_INVALID
FURROW_REFUSE(evaluation_event_rule_matches_get_captured_values, -1)

// LTTNG_EVALUATION_STATUS_ERROR
FURROW_REFUSE(evaluation_buffer_usage_get_usage, -1)
FURROW_REFUSE(evaluation_buffer_usage_get_usage_ratio, -1)
FURROW_REFUSE(evaluation_session_consumed_size_get_consumed_size, -1)
FURROW_REFUSE(evaluation_session_rotation_completed_get_location, -1)
FURROW_REFUSE(evaluation_session_rotation_get_id, -1)

// LTTNG_EVENT_EXPR_STATUS_INVALID
FURROW_REFUSE(event_expr_array_field_element_get_index, -1)

// LTTNG_EVENT_EXPR_TYPE_INVALID
FURROW_REFUSE(event_expr_get_type, -1)

// LTTNG_EVENT_FIELD_VALUE_STATUS_INVALID
FURROW_REFUSE(event_field_value_array_get_element_at_index, -1)
FURROW_REFUSE(event_field_value_array_get_length, -1)
FURROW_REFUSE(event_field_value_real_get_value, -1)
FURROW_REFUSE(event_field_value_signed_int_get_value, -1)
FURROW_REFUSE(event_field_value_string_get_value, -1)
FURROW_REFUSE(event_field_value_unsigned_int_get_value, -1)

// LTTNG_EVENT_FIELD_VALUE_TYPE_UNKNOWN
FURROW_REFUSE(event_field_value_get_type, -2)

// LTTNG_EVENT_RULE_KERNEL_SYSCALL_EMISSION_SITE_UNKNOWN
FURROW_REFUSE(event_rule_kernel_syscall_get_emission_site, -1)

// LTTNG_EVENT_RULE_STATUS_UNSUPPORTED
FURROW_REFUSE(event_rule_jul_logging_get_filter, -5)
FURROW_REFUSE(event_rule_jul_logging_get_log_level_rule, -5)
FURROW_REFUSE(event_rule_jul_logging_get_name_pattern, -5)
FURROW_REFUSE(event_rule_jul_logging_set_filter, -5)
FURROW_REFUSE(event_rule_jul_logging_set_log_level_rule, -5)
FURROW_REFUSE(event_rule_jul_logging_set_name_pattern, -5)
FURROW_REFUSE(event_rule_kernel_kprobe_get_event_name, -5)
FURROW_REFUSE(event_rule_kernel_kprobe_get_location, -5)
FURROW_REFUSE(event_rule_kernel_kprobe_set_event_name, -5)
FURROW_REFUSE(event_rule_kernel_syscall_get_filter, -5)
FURROW_REFUSE(event_rule_kernel_syscall_get_name_pattern, -5)
FURROW_REFUSE(event_rule_kernel_syscall_set_filter, -5)
FURROW_REFUSE(event_rule_kernel_syscall_set_name_pattern, -5)
FURROW_REFUSE(event_rule_kernel_tracepoint_get_filter, -5)
FURROW_REFUSE(event_rule_kernel_tracepoint_get_name_pattern, -5)
FURROW_REFUSE(event_rule_kernel_tracepoint_set_filter, -5)
FURROW_REFUSE(event_rule_kernel_tracepoint_set_name_pattern, -5)
FURROW_REFUSE(event_rule_kernel_uprobe_get_event_name, -5)
FURROW_REFUSE(event_rule_kernel_uprobe_get_location, -5)
FURROW_REFUSE(event_rule_kernel_uprobe_set_event_name, -5)
FURROW_REFUSE(event_rule_log4j_logging_get_filter, -5)
FURROW_REFUSE(event_rule_log4j_logging_get_log_level_rule, -5)
FURROW_REFUSE(event_rule_log4j_logging_get_name_pattern, -5)
FURROW_REFUSE(event_rule_log4j_logging_set_filter, -5)
FURROW_REFUSE(event_rule_log4j_logging_set_log_level_rule, -5)
FURROW_REFUSE(event_rule_log4j_logging_set_name_pattern, -5)
FURROW_REFUSE(event_rule_python_logging_get_filter, -5)
FURROW_REFUSE(event_rule_python_logging_get_log_level_rule, -5)
FURROW_REFUSE(event_rule_python_logging_get_name_pattern, -5)
FURROW_REFUSE(event_rule_python_logging_set_filter, -5)
FURROW_REFUSE(event_rule_python_logging_set_log_level_rule, -5)
FURROW_REFUSE(event_rule_python_logging_set_name_pattern, -5)
FURROW_REFUSE(event_rule_user_tracepoint_add_name_pattern_exclusion, -5)
FURROW_REFUSE(event_rule_user_tracepoint_get_filter, -5)
FURROW_REFUSE(event_rule_user_tracepoint_get_log_level_rule, -5)
FURROW_REFUSE(event_rule_user_tracepoint_get_name_pattern, -5)
FURROW_REFUSE(event_rule_user_tracepoint_get_name_pattern_exclusion_at_index, -5)
FURROW_REFUSE(event_rule_user_tracepoint_get_name_pattern_exclusion_count, -5)
FURROW_REFUSE(event_rule_user_tracepoint_set_filter, -5)
FURROW_REFUSE(event_rule_user_tracepoint_set_log_level_rule, -5)
FURROW_REFUSE(event_rule_user_tracepoint_set_name_pattern, -5)

// LTTNG_EVENT_RULE_TYPE_UNKNOWN
FURROW_REFUSE(event_rule_get_type, -1)

// LTTNG_KERNEL_PROBE_LOCATION_STATUS_INVALID
FURROW_REFUSE(kernel_probe_location_address_get_address, -1)
FURROW_REFUSE(kernel_probe_location_symbol_get_offset, -1)

// LTTNG_KERNEL_PROBE_LOCATION_TYPE_UNKNOWN
FURROW_REFUSE(kernel_probe_location_get_type, -1)

// LTTNG_LOG_LEVEL_RULE_STATUS_ERROR
FURROW_REFUSE(log_level_rule_at_least_as_severe_as_get_level, -1)
FURROW_REFUSE(log_level_rule_exactly_get_level, -1)

// LTTNG_LOG_LEVEL_RULE_TYPE_UNKNOWN
FURROW_REFUSE(log_level_rule_get_type, -1)

// LTTNG_NOTIFICATION_CHANNEL_STATUS_ERROR
FURROW_REFUSE(notification_channel_get_next_notification, -1)
FURROW_REFUSE(notification_channel_has_pending_notification, -1)
FURROW_REFUSE(notification_channel_subscribe, -1)
FURROW_REFUSE(notification_channel_unsubscribe, -1)

// LTTNG_PROCESS_ATTR_TRACKER_HANDLE_STATUS_ERROR
FURROW_REFUSE(process_attr_group_id_tracker_handle_add_gid, -3)
FURROW_REFUSE(process_attr_group_id_tracker_handle_add_group_name, -3)
FURROW_REFUSE(process_attr_group_id_tracker_handle_remove_gid, -3)
FURROW_REFUSE(process_attr_group_id_tracker_handle_remove_group_name, -3)
FURROW_REFUSE(process_attr_process_id_tracker_handle_add_pid, -3)
FURROW_REFUSE(process_attr_process_id_tracker_handle_remove_pid, -3)
FURROW_REFUSE(process_attr_user_id_tracker_handle_add_uid, -3)
FURROW_REFUSE(process_attr_user_id_tracker_handle_add_user_name, -3)
FURROW_REFUSE(process_attr_user_id_tracker_handle_remove_uid, -3)
FURROW_REFUSE(process_attr_user_id_tracker_handle_remove_user_name, -3)

// LTTNG_RATE_POLICY_STATUS_UNSUPPORTED
FURROW_REFUSE(rate_policy_every_n_get_interval, -5)
FURROW_REFUSE(rate_policy_once_after_n_get_threshold, -5)

// LTTNG_RATE_POLICY_TYPE_UNKNOWN
FURROW_REFUSE(rate_policy_get_type, -1)

// LTTNG_TRIGGER_STATUS_UNSUPPORTED
FURROW_REFUSE(trigger_get_name, -5)
FURROW_REFUSE(trigger_get_owner_uid, -5)
FURROW_REFUSE(trigger_set_owner_uid, -5)
FURROW_REFUSE(triggers_get_count, -5)

// LTTNG_USERSPACE_PROBE_LOCATION_FUNCTION_INSTRUMENTATION_TYPE_UNKNOWN
FURROW_REFUSE(userspace_probe_location_function_get_instrumentation_type, -1)

// LTTNG_USERSPACE_PROBE_LOCATION_LOOKUP_METHOD_TYPE_UNKNOWN
FURROW_REFUSE(userspace_probe_location_lookup_method_get_type, -1)

// LTTNG_USERSPACE_PROBE_LOCATION_STATUS_INVALID
FURROW_REFUSE(userspace_probe_location_function_set_instrumentation_type, -1)

// LTTNG_USERSPACE_PROBE_LOCATION_TYPE_UNKNOWN
FURROW_REFUSE(userspace_probe_location_get_type, -1)

extern "C" {
void* lttng_session_daemon_command_endpoint = nullptr;
void* lttng_session_daemon_notification_endpoint = nullptr;
// They govern what LTTng's library prints. Its clients refer to them, the Python binding among them.
int lttng_opt_mi = 0;
int lttng_opt_quiet = 0;
int lttng_opt_verbose = 0;
}
