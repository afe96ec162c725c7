// The public functions of liblttng-ctl that are for the kernel, or that LTTng itself no longer has.
// They exist so that a program which refers to one still loads. None reads an
// argument, so the calling conventions let them be defined without any.

#include <lttng/lttng-error.h>

#include <type_traits>

#define FURROW_REFUSE(name, value) \
    extern "C" std::decay_t<decltype(value)> lttng_##name() { return value; }

namespace {
constexpr void* no_object = nullptr;
constexpr int not_supported = LTTNG_ERR_NOT_SUPPORTED;
}  // namespace

FURROW_REFUSE(kernel_probe_location_destroy, void())
FURROW_REFUSE(userspace_probe_location_destroy, void())
FURROW_REFUSE(userspace_probe_location_lookup_method_destroy, void())

FURROW_REFUSE(calibrate, -not_supported)
FURROW_REFUSE(event_set_userspace_probe_location, -not_supported)
FURROW_REFUSE(disable_consumer, -not_supported)
FURROW_REFUSE(enable_consumer, -not_supported)
FURROW_REFUSE(list_syscalls, -not_supported)
FURROW_REFUSE(register_consumer, -not_supported)
FURROW_REFUSE(userspace_probe_location_function_get_binary_fd, -not_supported)
FURROW_REFUSE(userspace_probe_location_tracepoint_get_binary_fd, -not_supported)

FURROW_REFUSE(event_get_userspace_probe_location, no_object)
FURROW_REFUSE(event_rule_kernel_kprobe_create, no_object)
FURROW_REFUSE(event_rule_kernel_syscall_create, no_object)
FURROW_REFUSE(event_rule_kernel_tracepoint_create, no_object)
FURROW_REFUSE(event_rule_kernel_uprobe_create, no_object)
FURROW_REFUSE(kernel_probe_location_address_create, no_object)
FURROW_REFUSE(kernel_probe_location_symbol_create, no_object)
FURROW_REFUSE(kernel_probe_location_symbol_get_name, no_object)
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

// LTTNG_EVENT_RULE_KERNEL_SYSCALL_EMISSION_SITE_UNKNOWN
FURROW_REFUSE(event_rule_kernel_syscall_get_emission_site, -1)

// LTTNG_EVENT_RULE_STATUS_UNSUPPORTED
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

// LTTNG_KERNEL_PROBE_LOCATION_STATUS_INVALID
FURROW_REFUSE(kernel_probe_location_address_get_address, -1)
FURROW_REFUSE(kernel_probe_location_symbol_get_offset, -1)

// LTTNG_KERNEL_PROBE_LOCATION_TYPE_UNKNOWN
FURROW_REFUSE(kernel_probe_location_get_type, -1)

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

// LTTNG_USERSPACE_PROBE_LOCATION_FUNCTION_INSTRUMENTATION_TYPE_UNKNOWN
FURROW_REFUSE(userspace_probe_location_function_get_instrumentation_type, -1)

// LTTNG_USERSPACE_PROBE_LOCATION_LOOKUP_METHOD_TYPE_UNKNOWN
FURROW_REFUSE(userspace_probe_location_lookup_method_get_type, -1)

// LTTNG_USERSPACE_PROBE_LOCATION_STATUS_INVALID
FURROW_REFUSE(userspace_probe_location_function_set_instrumentation_type, -1)

// LTTNG_USERSPACE_PROBE_LOCATION_TYPE_UNKNOWN
FURROW_REFUSE(userspace_probe_location_get_type, -1)

extern "C" {
// They govern what LTTng's library prints. Its clients refer to them, the Python binding among them.
int lttng_opt_mi = 0;
int lttng_opt_quiet = 0;
int lttng_opt_verbose = 0;
}
