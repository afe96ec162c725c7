#include "runtime/plug_ins.hpp"

#include <dlfcn.h>
#include <lttng/ust-clock.h>
#include <lttng/ust-getcpu.h>

#include <cstdio>

#include "runtime/tracer.hpp"

namespace furrow::runtime {
namespace {

struct ClockFunctions {
    lttng_ust_clock_read64_function read;
    lttng_ust_clock_freq_function frequency;
    lttng_ust_clock_uuid_function uuid;
    lttng_ust_clock_name_function name;
    lttng_ust_clock_description_function description;
};

constexpr ClockFunctions monotonic{[] { return os::monotonic_now(); }, [] { return os::second; }, nullptr,
                                   [] { return "monotonic"; }, [] { return "Monotonic Clock"; }};
// Written under the runtime's lock. The clock's are fixed before any event can call them.
constinit ClockFunctions chosen{};
constinit std::atomic<int (*)()> chosen_cpu{nullptr};
constinit char failure[512] = {};

bool is_clock_enabled() noexcept { return shm::clock_override.load(std::memory_order_relaxed) != nullptr; }

template <typename Function>
int set(Function ClockFunctions::*member, Function function) noexcept {
    const LockedTracer lock;
    if (is_clock_enabled()) return -EBUSY;
    chosen.*member = function;
    return 0;
}

template <typename Function>
int get(Function ClockFunctions::*member, Function* function) noexcept {
    if (function == nullptr) return -EINVAL;
    const LockedTracer lock;
    *function = (is_clock_enabled() ? chosen : monotonic).*member;
    return 0;
}

void load(const char* variable, const char* entry) noexcept {
    const char* path = secure_getenv(variable);
    if (path == nullptr || *path == '\0') return;
    void* library = dlopen(path, RTLD_NOW);
    if (void* start = library != nullptr ? dlsym(library, entry) : nullptr)
        return reinterpret_cast<void (*)()>(start)();
    std::snprintf(failure, sizeof failure, "%s is not in effect: %s", variable, dlerror());
}

/// The runtime's constructor does so for a plug-in that it loads.
void apply(Tracer& tracer) noexcept {
    if (tracer.has_started) tracer.follow_sessions();
}

}  // namespace

void load_plug_ins() noexcept {
    const TracersWork work;
    load("LTTNG_UST_GETCPU_PLUGIN", "lttng_ust_getcpu_plugin_init");
    load("LTTNG_UST_CLOCK_PLUGIN", "lttng_ust_clock_plugin_init");
}

std::string_view plug_in_failure() noexcept { return failure; }

}  // namespace furrow::runtime

using namespace furrow;
using namespace furrow::runtime;

#define FURROW_CLOCK_ACCESSORS(name, member)                                                 \
    int lttng_ust_trace_clock_set_##name##_cb(lttng_ust_clock_##name##_function function) {  \
        return set(&ClockFunctions::member, function);                                       \
    }                                                                                        \
    int lttng_ust_trace_clock_get_##name##_cb(lttng_ust_clock_##name##_function* function) { \
        return get(&ClockFunctions::member, function);                                       \
    }
FURROW_CLOCK_ACCESSORS(read64, read)
FURROW_CLOCK_ACCESSORS(freq, frequency)
FURROW_CLOCK_ACCESSORS(uuid, uuid)
FURROW_CLOCK_ACCESSORS(name, name)
FURROW_CLOCK_ACCESSORS(description, description)

// A plug-in's own locks and allocations must not be events, which would call it again.

int lttng_ust_enable_trace_clock_override() {
    const LockedTracer tracer;
    if (is_clock_enabled()) return -EBUSY;
    if (chosen.read == nullptr || chosen.frequency == nullptr || chosen.name == nullptr ||
        chosen.description == nullptr)
        return -EINVAL;
    const auto read = [] {
        const os::ErrnoGuard keep_errno;
        const TracersWork work;
        return std::min(chosen.read(), shm::skip_to_start - 1);
    };
    shm::clock_override.store(read, std::memory_order_relaxed);
    apply(*tracer);
    return 0;
}

int lttng_ust_getcpu_override(int (*function)()) {
    const LockedTracer tracer;
    // Release and acquire: whatever the plug-in has set up for it.
    if (function != nullptr) chosen_cpu.store(function, std::memory_order_release);
    int (*const ask)() = [] {
        const TracersWork work;
        int (*const plug_in)() = chosen_cpu.load(std::memory_order_acquire);
        return plug_in != nullptr ? plug_in() : 0;
    };
    shm::cpu_override.store(function != nullptr ? ask : nullptr, std::memory_order_relaxed);
    apply(*tracer);
    return 0;
}
