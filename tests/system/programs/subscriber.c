/* A client of liblttng-ctl's triggers: `subscriber SESSION COMMAND`. COMMAND emits load:item 0 to 9. */
#include <lttng/lttng.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define IS(expected, actual) check((long)(expected), (long)(actual), #actual, __LINE__)
#define OK(actual) IS(0, actual)

static struct lttng_notification_channel* channel;

static void check(long expected, long actual, const char* what, int line) {
    if (expected == actual) return;
    fprintf(stderr, "line %d: %s is %ld, not %ld\n", line, what, actual, expected);
    exit(1);
}

/* Takes over the condition and the action. */
static struct lttng_trigger* watch(const char* name, struct lttng_condition* condition,
                                   struct lttng_action* action) {
    struct lttng_trigger* trigger = lttng_trigger_create(condition, action);
    OK(lttng_notification_channel_subscribe(channel, condition));
    IS(LTTNG_OK, lttng_register_trigger_with_name(trigger, name));
    lttng_condition_destroy(condition);
    lttng_action_destroy(action);
    return trigger;
}

static void forget(struct lttng_trigger* trigger) {
    OK(lttng_unregister_trigger(trigger));
    lttng_trigger_destroy(trigger);
}

static struct lttng_notification* next(enum lttng_condition_type type) {
    struct lttng_notification* notification = NULL;
    OK(lttng_notification_channel_get_next_notification(channel, &notification));
    IS(type, lttng_condition_get_type(lttng_notification_get_condition(notification)));
    return notification;
}

static struct lttng_condition* items(const char* filter) {
    struct lttng_event_rule* rule = lttng_event_rule_user_tracepoint_create();
    OK(lttng_event_rule_user_tracepoint_set_name_pattern(rule, "load:item"));
    OK(lttng_event_rule_user_tracepoint_set_filter(rule, filter));
    struct lttng_condition* condition = lttng_condition_event_rule_matches_create(rule);
    lttng_event_rule_destroy(rule);
    return condition;
}

static void captures(const char* command) {
    struct lttng_condition* condition = items("number > 1");
    const char* const fields[] = {"number", "text", "absent"};
    for (int index = 0; index < 3; ++index)
        OK(lttng_condition_event_rule_matches_append_capture_descriptor(
            condition, lttng_event_expr_event_payload_field_create(fields[index])));
    struct lttng_action* action = lttng_action_notify_create();
    struct lttng_rate_policy* policy = lttng_rate_policy_every_n_create(4);
    OK(lttng_action_notify_set_rate_policy(action, policy));
    lttng_rate_policy_destroy(policy);
    struct lttng_trigger* trigger = watch("fourth", condition, action);
    OK(system(command));
    for (int expected = 5; expected < 10; expected += 4) {
        struct lttng_notification* notification = next(LTTNG_CONDITION_TYPE_EVENT_RULE_MATCHES);
        const struct lttng_event_field_value *values = NULL, *value = NULL;
        uint64_t number = 0;
        const char* text = NULL;
        OK(lttng_evaluation_event_rule_matches_get_captured_values(
            lttng_notification_get_evaluation(notification), &values));
        OK(lttng_event_field_value_array_get_element_at_index(values, 0, &value));
        OK(lttng_event_field_value_unsigned_int_get_value(value, &number));
        IS(expected, number);
        OK(lttng_event_field_value_array_get_element_at_index(values, 1, &value));
        OK(lttng_event_field_value_string_get_value(value, &text));
        OK(strcmp(text, "plain"));
        IS(LTTNG_EVENT_FIELD_VALUE_STATUS_UNAVAILABLE,
           lttng_event_field_value_array_get_element_at_index(values, 2, &value));
        lttng_notification_destroy(notification);
    }
    forget(trigger);
}

static uint64_t failures(const struct lttng_trigger* trigger) {
    struct lttng_action_path* path = lttng_action_path_create(NULL, 0);
    struct lttng_error_query* query = lttng_error_query_action_create(trigger, path);
    struct lttng_error_query_results* results = NULL;
    const struct lttng_error_query_result* result = NULL;
    uint64_t count = 0;
    IS(LTTNG_OK, lttng_error_query_execute(query, lttng_session_daemon_command_endpoint, &results));
    OK(lttng_error_query_results_get_result(results, &result, 0));
    OK(lttng_error_query_result_counter_get_value(result, &count));
    lttng_error_query_results_destroy(results);
    lttng_error_query_destroy(query);
    lttng_action_path_destroy(path);
    return count;
}

static void errors(const char* command) {
    struct lttng_action* action = lttng_action_rotate_session_create();
    OK(lttng_action_rotate_session_set_session_name(action, "idle"));
    struct lttng_trigger* trigger = watch("failing", items("number == 3"), action);
    OK(system(command));
    for (int tries = 0; failures(trigger) == 0 && tries < 200; ++tries) OK(system("sleep 0.05"));
    IS(1, failures(trigger));
    forget(trigger);
}

static void rotation(const char* session) {
    struct lttng_condition* condition = lttng_condition_session_rotation_completed_create();
    OK(lttng_condition_session_rotation_set_session_name(condition, session));
    struct lttng_trigger* trigger = watch("rotated", condition, lttng_action_notify_create());
    struct lttng_rotation_handle* handle = NULL;
    OK(lttng_rotate_session(session, NULL, &handle));
    lttng_rotation_handle_destroy(handle);
    struct lttng_notification* notification = next(LTTNG_CONDITION_TYPE_SESSION_ROTATION_COMPLETED);
    const struct lttng_trace_archive_location* location = NULL;
    const char* path = NULL;
    OK(lttng_evaluation_session_rotation_completed_get_location(
        lttng_notification_get_evaluation(notification), &location));
    OK(lttng_trace_archive_location_local_get_absolute_path(location, &path));
    puts(path);
    lttng_notification_destroy(notification);
    forget(trigger);
}

int main(int count, char** words) {
    IS(3, count);
    channel = lttng_notification_channel_create(lttng_session_daemon_notification_endpoint);
    captures(words[2]);
    errors(words[2]);
    rotation(words[1]);
    lttng_notification_channel_destroy(channel);
    return 0;
}
