// Usage: describe-clock DESCRIPTOR
// Run by `furrow` with LTTNG_UST_CLOCK_PLUGIN, so that the plug-in and the libraries that it needs stay out
// of the tools. Writes the reading, the wall clock's nanoseconds, the frequency, name, description and UUID,
// each with a null byte. If the plug-in is not in effect, writes only why.

#include <dlfcn.h>
#include <lttng/ust-clock.h>

#include <cinttypes>
#include <cstdio>
#include <cstdlib>
#include <initializer_list>

#include "os/clock.hpp"

int main(int count, char** words) {
    const char* path = std::getenv("LTTNG_UST_CLOCK_PLUGIN");
    if (count != 2 || path == nullptr) return 2;
    const int output = std::atoi(words[1]);
    lttng_ust_clock_read64_function read = nullptr;
    lttng_ust_clock_freq_function frequency = nullptr;
    lttng_ust_clock_name_function name = nullptr;
    lttng_ust_clock_description_function description = nullptr;
    lttng_ust_clock_uuid_function write_uuid = nullptr;
    // An enabled clock can no longer be changed.
    if (lttng_ust_trace_clock_set_uuid_cb(nullptr) == 0) {
        void* library = dlopen(path, RTLD_NOW);
        const bool has_run = library != nullptr && dlsym(library, "lttng_ust_clock_plugin_init") != nullptr;
        dprintf(output, "%s", has_run ? "it did not enable its clock" : dlerror());
        return 1;
    }
    lttng_ust_trace_clock_get_read64_cb(&read);
    lttng_ust_trace_clock_get_freq_cb(&frequency);
    lttng_ust_trace_clock_get_name_cb(&name);
    lttng_ust_trace_clock_get_description_cb(&description);
    lttng_ust_trace_clock_get_uuid_cb(&write_uuid);
    char uuid[LTTNG_UST_UUID_STR_LEN] = {};
    if (write_uuid != nullptr && write_uuid(uuid) != 0) uuid[0] = '\0';
    // The first call pays for the page faults.
    read();
    const uint64_t wall = furrow::os::read_clock(CLOCK_REALTIME);
    for (const uint64_t number : {read(), wall, frequency()}) dprintf(output, "%" PRIu64 "%c", number, 0);
    for (const char* text : {name(), description()}) dprintf(output, "%s%c", text != nullptr ? text : "", 0);
    dprintf(output, "%.36s%c", uuid, 0);
    return 0;
}
