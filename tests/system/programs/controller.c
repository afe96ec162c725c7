/* A client of liblttng-ctl: `controller SCENE FOLDER COMMAND`. COMMAND emits load:item 0 to 9. */
#define _GNU_SOURCE
#include <errno.h>
#include <lttng/lttng.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define IS(expected, actual) check((long)(expected), (long)(actual), #actual, __LINE__)
#define OK(actual) IS(0, actual)
#define FAILS(code, actual) IS(-LTTNG_ERR_##code, actual)
#define SAME(expected, actual) OK(strcmp(expected, actual))

static const char* folder;
static const char* command;

static void check(long expected, long actual, const char* what, int line) {
    if (expected == actual) return;
    fprintf(stderr, "line %d: %s is %ld, not %ld\n", line, what, actual, expected);
    exit(1);
}

static const char* path_of(const char* name) {
    static char path[LTTNG_PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", folder, name);
    return path;
}

static struct lttng_handle* handle_for(const char* session, enum lttng_domain_type type) {
    struct lttng_domain domain = {.type = type, .buf_type = LTTNG_BUFFER_PER_UID};
    return lttng_create_handle(session, &domain);
}

static void enable_load(const char* session) {
    struct lttng_handle* handle = handle_for(session, LTTNG_DOMAIN_UST);
    struct lttng_event event = {.name = "load:*"};
    OK(lttng_enable_event(handle, &event, NULL));
    lttng_destroy_handle(handle);
}

static void add_channel(struct lttng_handle* handle) {
    struct lttng_channel* channel = lttng_channel_create(&handle->domain);
    strcpy(channel->name, "ros2");
    channel->attr.overwrite = 0;
    channel->attr.subbuf_size = 32768;
    channel->attr.num_subbuf = 2;
    channel->attr.read_timer_interval = 200;
    OK(lttng_channel_set_blocking_timeout(channel, -1));
    OK(lttng_enable_channel(handle, channel));
    FAILS(UST_CHAN_EXIST, lttng_enable_channel(handle, channel));
    lttng_channel_destroy(channel);

    int64_t timeout = 0;
    IS(1, lttng_list_channels(handle, &channel));
    SAME("ros2", channel->name);
    IS(32768 + 2 + 200,
       channel->attr.subbuf_size + channel->attr.num_subbuf + channel->attr.read_timer_interval);
    OK(lttng_channel_get_blocking_timeout(channel, &timeout));
    IS(-1, timeout);
    free(channel);
}

static void add_rule(struct lttng_handle* handle) {
    struct lttng_event* event = lttng_event_create();
    char* exclusions[] = {"load:mark", "load:z*"};
    const char* text = NULL;
    strcpy(event->name, "load:*");
    event->loglevel_type = LTTNG_EVENT_LOGLEVEL_RANGE;
    event->loglevel = LTTNG_LOGLEVEL_INFO;
    FAILS(NEED_CHANNEL_NAME, lttng_enable_event(handle, event, NULL));
    FAILS(FILTER_INVAL, lttng_enable_event_with_filter(handle, event, "ros2", "number <"));
    OK(lttng_enable_event_with_exclusions(handle, event, "ros2", "number < 4", 2, exclusions));
    FAILS(UST_EVENT_ENABLED,
          lttng_enable_event_with_exclusions(handle, event, "ros2", "number < 4", 2, exclusions));
    FAILS(UST_EVENT_NOT_FOUND, lttng_disable_event(handle, "other", "ros2"));
    lttng_event_destroy(event);

    IS(1, lttng_list_events(handle, "ros2", &event));
    IS(LTTNG_LOGLEVEL_INFO, event->loglevel);
    OK(lttng_event_get_filter_expression(event, &text));
    SAME("number < 4", text);
    IS(2, lttng_event_get_exclusion_name_count(event));
    OK(lttng_event_get_exclusion_name(event, 1, &text));
    SAME("load:z*", text);
    FAILS(INVALID, lttng_event_get_exclusion_name(event, 2, &text));
    free(event);
}

static void add_contexts(struct lttng_handle* handle) {
    struct lttng_event_context context = {.ctx = LTTNG_EVENT_CONTEXT_VTID};
    OK(lttng_add_context(handle, &context, NULL, "ros2"));
    FAILS(UST_CONTEXT_EXIST, lttng_add_context(handle, &context, NULL, "ros2"));
    FAILS(UST_CHAN_NOT_FOUND, lttng_add_context(handle, &context, NULL, "other"));
    context.ctx = LTTNG_EVENT_CONTEXT_NICE;
    FAILS(UST_CONTEXT_INVAL, lttng_add_context(handle, &context, NULL, NULL));
    context.ctx = LTTNG_EVENT_CONTEXT_PERF_THREAD_COUNTER;
    context.u.perf_counter =
        (struct lttng_event_perf_counter_ctx){.type = 1, .config = 1, .name = "task_clock"};
    OK(lttng_add_context(handle, &context, NULL, NULL));
    context.ctx = LTTNG_EVENT_CONTEXT_APP_CONTEXT;
    context.u.app_ctx.provider_name = "shop";
    context.u.app_ctx.ctx_name = "user";
    OK(lttng_add_context(handle, &context, NULL, NULL));
}

static void record(void) {
    struct lttng_handle* handle = handle_for("ros", LTTNG_DOMAIN_UST);
    struct lttng_session* sessions = NULL;
    uint64_t created = 0;
    IS(1, lttng_session_daemon_alive());
    OK(lttng_list_sessions(&sessions));
    FAILS(SESS_NOT_FOUND, lttng_start_tracing("ros"));
    FAILS(SESSION_INVALID_CHAR, lttng_create_session("a/b", NULL));
    OK(lttng_create_session("ros", path_of("trace")));
    FAILS(EXIST_SESS, lttng_create_session("ros", path_of("trace")));
    FAILS(NO_CHANNEL, lttng_start_tracing("ros"));
    add_channel(handle);
    add_rule(handle);
    add_contexts(handle);
    OK(lttng_start_tracing("ros"));
    FAILS(TRACE_ALREADY_STARTED, lttng_start_tracing("ros"));
    IS(1, lttng_list_sessions(&sessions));
    SAME(path_of("trace"), sessions->path);
    IS(1, sessions->enabled);
    IS(LTTNG_OK, lttng_session_get_creation_time(sessions, &created));
    IS(1, labs(time(NULL) - (time_t)created) < 600);
    free(sessions);
    OK(system(command));
    OK(lttng_regenerate_statedump("ros"));
    OK(lttng_disable_event(handle, "load:*", "ros2"));
    OK(system(command));
    OK(lttng_stop_tracing("ros"));
    FAILS(TRACE_ALREADY_STOPPED, lttng_stop_tracing("ros"));
    OK(lttng_data_pending("ros"));
    OK(lttng_destroy_session("ros"));
    lttng_destroy_handle(handle);
}

static void snapshot(void) {
    struct lttng_snapshot_output* output = lttng_snapshot_output_create();
    struct lttng_snapshot_output_list* list = NULL;
    OK(lttng_create_session_snapshot("recorder", NULL));
    OK(lttng_set_session_shm_path("recorder", path_of("buffers")));
    enable_load("recorder");
    OK(lttng_snapshot_output_set_name("slow", output));
    OK(lttng_snapshot_output_set_local_path(path_of("trace"), output));
    OK(lttng_snapshot_add_output("recorder", output));
    FAILS(SNAPSHOT_OUTPUT_EXIST, lttng_snapshot_add_output("recorder", output));
    FAILS(START_SESSION_ONCE, lttng_snapshot_record("recorder", NULL, 0));
    FAILS(ROTATION_NOT_AVAILABLE, lttng_rotate_session("recorder", NULL, NULL));
    OK(lttng_start_tracing("recorder"));
    FAILS(SESSION_STARTED, lttng_set_session_shm_path("recorder", path_of("other")));
    OK(system(command));
    struct lttng_clear_handle* cleared = NULL;
    IS(LTTNG_OK, lttng_clear_session("recorder", &cleared));
    IS(LTTNG_CLEAR_HANDLE_STATUS_COMPLETED, lttng_clear_handle_wait_for_completion(cleared, -1));
    lttng_clear_handle_destroy(cleared);
    OK(system(command));
    OK(lttng_snapshot_record("recorder", NULL, 0));

    OK(lttng_snapshot_list_output("recorder", &list));
    struct lttng_snapshot_output* listed = lttng_snapshot_output_list_get_next(list);
    IS(lttng_snapshot_output_get_id(output), lttng_snapshot_output_get_id(listed));
    SAME(path_of("trace"), lttng_snapshot_output_get_ctrl_url(listed));
    IS(NULL, lttng_snapshot_output_list_get_next(list));
    OK(lttng_snapshot_del_output("recorder", listed));
    FAILS(INVALID, lttng_snapshot_del_output("recorder", listed));
    lttng_snapshot_output_list_destroy(list);
    lttng_snapshot_output_destroy(output);
}

static void save_and_load(const char* session, const char* new_name) {
    struct lttng_save_session_attr* save = lttng_save_session_attr_create();
    struct lttng_load_session_attr* load = lttng_load_session_attr_create();
    OK(lttng_save_session(save));
    FAILS(SAVE_FILE_EXIST, lttng_save_session(save));
    OK(lttng_load_session_attr_set_session_name(load, new_name));
    FAILS(LOAD_SESSION_NOENT, lttng_load_session(load));
    OK(lttng_load_session_attr_set_session_name(load, session));
    FAILS(EXIST_SESS, lttng_load_session(load));
    OK(lttng_destroy_session(session));
    OK(lttng_load_session_attr_set_override_session_name(load, new_name));
    OK(lttng_load_session(load));
    lttng_save_session_attr_destroy(save);
    lttng_load_session_attr_destroy(load);
}

static void track_own_user(const char* session) {
    struct lttng_process_attr_tracker_handle* users = NULL;
    const struct lttng_process_attr_values* values = NULL;
    uid_t user = 0;
    IS(LTTNG_OK, lttng_session_get_tracker_handle(session, LTTNG_DOMAIN_UST,
                                                  LTTNG_PROCESS_ATTR_VIRTUAL_USER_ID, &users));
    IS(LTTNG_PROCESS_ATTR_TRACKER_HANDLE_STATUS_INVALID_TRACKING_POLICY,
       lttng_process_attr_virtual_user_id_tracker_handle_add_uid(users, getuid()));
    OK(lttng_process_attr_tracker_handle_set_tracking_policy(users, LTTNG_TRACKING_POLICY_INCLUDE_SET));
    OK(system(command));
    IS(LTTNG_PROCESS_ATTR_TRACKER_HANDLE_STATUS_USER_NOT_FOUND,
       lttng_process_attr_virtual_user_id_tracker_handle_add_user_name(users, "no such user"));
    OK(lttng_process_attr_virtual_user_id_tracker_handle_add_uid(users, getuid()));
    OK(lttng_process_attr_tracker_handle_get_inclusion_set(users, &values));
    OK(lttng_process_attr_values_get_uid_at_index(values, 0, &user));
    IS(getuid(), user);
    lttng_process_attr_tracker_handle_destroy(users);
}

static void rotate(void) {
    struct lttng_session_descriptor* descriptor = lttng_session_descriptor_create(NULL);
    const char* name = NULL;
    IS(LTTNG_OK, lttng_create_session_ext(descriptor));
    OK(lttng_session_descriptor_get_session_name(descriptor, &name));
    struct lttng_handle* handle = handle_for(name, LTTNG_DOMAIN_UST);
    enable_load(name);
    OK(lttng_set_consumer_url(handle, path_of("trace"), NULL));
    lttng_destroy_handle(handle);
    struct lttng_rotation_schedule* schedule = lttng_rotation_schedule_size_threshold_create();
    OK(lttng_rotation_schedule_size_threshold_set_threshold(schedule, 1 << 30));
    OK(lttng_session_add_rotation_schedule(name, schedule));
    save_and_load(name, "copy");
    lttng_session_descriptor_destroy(descriptor);
    IS(LTTNG_ROTATION_STATUS_SCHEDULE_ALREADY_SET, lttng_session_add_rotation_schedule("copy", schedule));
    lttng_rotation_schedule_destroy(schedule);

    struct lttng_rotation_handle* rotation = NULL;
    const struct lttng_trace_archive_location* location = NULL;
    OK(lttng_start_tracing("copy"));
    track_own_user("copy");
    OK(system(command));
    OK(lttng_rotate_session("copy", NULL, &rotation));
    OK(lttng_rotation_handle_get_archive_location(rotation, &location));
    OK(lttng_trace_archive_location_local_get_absolute_path(location, &name));
    puts(name);
    lttng_rotation_handle_destroy(rotation);

    struct lttng_destruction_handle* destruction = NULL;
    enum lttng_rotation_state state = LTTNG_ROTATION_STATE_ERROR;
    OK(system(command));
    IS(LTTNG_OK, lttng_destroy_session_ext("copy", &destruction));
    OK(lttng_destruction_handle_get_rotation_state(destruction, &state));
    IS(LTTNG_ROTATION_STATE_COMPLETED, state);
    lttng_destruction_handle_destroy(destruction);
}

static void list_programs(void) {
    struct lttng_handle* handle = handle_for(NULL, LTTNG_DOMAIN_UST);
    struct lttng_event_field* fields = NULL;
    struct lttng_event* events = NULL;
    const int count = lttng_list_tracepoint_fields(handle, &fields);
    for (const struct lttng_event_field* field = fields; field < fields + count; ++field)
        printf("%d %s %s %d %d\n", field->event.pid, field->event.name, field->field_name, field->type,
               field->nowrite);
    for (int left = lttng_list_tracepoints(handle, &events); left-- > 0;)
        printf("%d %s %d\n", events[left].pid, events[left].name, events[left].loglevel);
    free(events);
    free(fields);
    lttng_destroy_handle(handle);
}

static void domains(void) {
    struct lttng_handle* python = handle_for("s", LTTNG_DOMAIN_PYTHON);
    struct lttng_handle* kernel = handle_for("s", LTTNG_DOMAIN_KERNEL);
    struct lttng_event event = {.name = "shop", .loglevel_type = LTTNG_EVENT_LOGLEVEL_RANGE, .loglevel = 30};
    struct lttng_event* events = NULL;
    struct lttng_domain* list = NULL;
    OK(lttng_create_session("s", NULL));
    OK(lttng_enable_event(python, &event, NULL));
    IS(2, lttng_list_domains("s", &list));
    IS(LTTNG_DOMAIN_PYTHON, list[1].type);
    IS(1, lttng_list_events(python, "", &events));
    SAME("shop", events->name);
    free(events);
    free(list);
    FAILS(NOT_SUPPORTED, lttng_enable_event(kernel, &event, NULL));
    FAILS(NOT_SUPPORTED, lttng_list_tracepoints(kernel, &events));
    FAILS(NOT_SUPPORTED, lttng_list_syscalls(&events));
    FAILS(INVALID, lttng_enable_event(NULL, &event, NULL));
    FAILS(INVALID, lttng_enable_event(python, NULL, NULL));
    FAILS(INVALID, lttng_create_session(NULL, NULL));
    FAILS(INVALID, lttng_create_session("t", "ftp://127.0.0.1"));
    FAILS(INVALID, lttng_list_sessions(NULL));
    SAME("Operation not supported", lttng_strerror(-LTTNG_ERR_NOT_SUPPORTED));
    SAME("Unknown error code", lttng_strerror(INT_MIN));
    lttng_destroy_handle(python);
    lttng_destroy_handle(kernel);
}

static volatile sig_atomic_t child_signals;

static void count_child(int number) { child_signals += number == SIGCHLD; }

static void* live_one_session(void* name) {
    OK(lttng_create_session(name, NULL));
    enable_load(name);
    OK(lttng_start_tracing(name));
    OK(lttng_destroy_session(name));
    return NULL;
}

/* The library leaves the children, signals and limits of its host alone. */
static void guest(void) {
    struct rlimit limit = {64, 256};
    struct sigaction before;
    struct sigaction after;
    pthread_t threads[2];
    siginfo_t ended;
    OK(setrlimit(RLIMIT_NOFILE, &limit));
    OK(sigaction(SIGBUS, NULL, &before));
    const pid_t child = fork();
    if (child == 0) _exit(7);
    OK(waitid(P_PID, child, &ended, WEXITED | WNOWAIT));
    signal(SIGCHLD, count_child);
    close(STDIN_FILENO);
    OK(chdir("/"));
    OK(pthread_create(&threads[0], NULL, live_one_session, "a"));
    OK(pthread_create(&threads[1], NULL, live_one_session, "b"));
    for (int index = 0; index < 2; ++index) OK(pthread_join(threads[index], NULL));
    OK(child_signals);
    IS(child, wait(NULL));
    IS(-1, waitpid(-1, NULL, __WALL | WNOHANG));
    IS(ECHILD, errno);
    signal(SIGCHLD, SIG_IGN);
    live_one_session("c");
    OK(getrlimit(RLIMIT_NOFILE, &limit));
    IS(64, limit.rlim_cur);
    OK(sigaction(SIGBUS, NULL, &after));
    IS(before.sa_handler, after.sa_handler);
}

static void alone(void) {
    OK(lttng_session_daemon_alive());
    FAILS(NO_SESSIOND, lttng_create_session("s", NULL));
}

/* `folder` is a relay's URL here. */
static void live(void) {
    struct lttng_session* sessions = NULL;
    OK(lttng_create_session_live("live", folder, 200000));
    enable_load("live");
    save_and_load("live", "copy");
    IS(1, lttng_list_sessions(&sessions));
    IS(200000, sessions->live_timer_interval);
    puts(sessions->path);
    free(sessions);
    OK(lttng_start_tracing("copy"));
    OK(system(command));
    struct lttng_rotation_handle* rotation = NULL;
    const struct lttng_trace_archive_location* location = NULL;
    uint16_t port = 0;
    OK(lttng_rotate_session("copy", NULL, &rotation));
    OK(lttng_rotation_handle_get_archive_location(rotation, &location));
    OK(lttng_trace_archive_location_relay_get_data_port(location, &port));
    printf("%d\n", port);
    lttng_rotation_handle_destroy(rotation);
    OK(lttng_destroy_session("copy"));
}

int main(int count, char** words) {
    const struct {
        const char* name;
        void (*play)(void);
    } scenes[] = {{"record", record},   {"snapshot", snapshot}, {"rotate", rotate}, {"list", list_programs},
                  {"domains", domains}, {"guest", guest},       {"alone", alone},   {"live", live}};
    IS(4, count);
    folder = words[2];
    command = words[3];
    for (size_t index = 0; index < sizeof scenes / sizeof *scenes; ++index) {
        if (strcmp(scenes[index].name, words[1]) != 0) continue;
        scenes[index].play();
        return 0;
    }
    return 2;
}
