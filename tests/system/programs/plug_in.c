/* A clock that counts milliseconds by STEP from 5 s on, and a CPU number that goes round 40, 41, 42. */
#include <lttng/ust-clock.h>
#include <lttng/ust-getcpu.h>
#include <string.h>

static uint64_t read_clock(void) {
    static uint64_t now = 5000;
    return __atomic_add_fetch(&now, STEP, __ATOMIC_RELAXED);
}
static uint64_t frequency(void) { return 1000; }
static const char* name(void) { return "test clock"; }
static const char* description(void) { return "It says \"tick\""; }
static int write_uuid(char* uuid) {
    memcpy(uuid, "01234567-89ab-4def-8123-456789abcdef", LTTNG_UST_UUID_STR_LEN);
    return 0;
}

void lttng_ust_clock_plugin_init(void) {
    lttng_ust_trace_clock_set_read64_cb(read_clock);
    lttng_ust_trace_clock_set_freq_cb(frequency);
    lttng_ust_trace_clock_set_uuid_cb(write_uuid);
    lttng_ust_trace_clock_set_name_cb(name);
    lttng_ust_trace_clock_set_description_cb(description);
    lttng_ust_enable_trace_clock_override();
}

static int next_cpu(void) {
    static int count;
    return 40 + count++ % 3;
}

void lttng_ust_getcpu_plugin_init(void) { lttng_ust_getcpu_override(next_cpu); }
