// libroctx64.so: the annotations of AMD's ROCTx. The newer library gets them by depending on this one, so
// that a process which uses both has one stack of ranges in each thread and one series of ids.

#include <atomic>

#include "preload/event.hpp"

using namespace furrow::preload;

namespace {

constinit Event<const char*> marked{"roctx:mark", "message"};
constinit Event<const char*, uint64_t> pushed{"roctx:range_push", "message\0level"};
constinit Event<uint64_t> popped{"roctx:range_pop", "level"};
constinit Event<const char*, Address> started{"roctx:range_start", "message\0id"};
constinit Event<Address> stopped{"roctx:range_stop", "id"};

constinit thread_local int open_ranges = 0;
constinit std::atomic<uint64_t> last_id{0};

// What roctracer, and the profilers that stand in for it, know of ROCTx.
enum class Operation : uint32_t { mark, range_push, range_pop, range_start, range_stop };
using TracerCallback = int (*)(uint32_t domain, Operation operation, void* arguments);
constinit std::atomic<TracerCallback> tracer_callback{nullptr};

void tell_other_tracer(Operation operation, const char* message, uint64_t id = 0) {
    constexpr uint32_t roctx_domain = 6;
    struct {
        const char* message;
        uint64_t id;
    } arguments{message, id};
    // Acquire and release: whatever that tracer has set up for its callback.
    if (const TracerCallback callback = tracer_callback.load(std::memory_order_acquire))
        callback(roctx_domain, operation, &arguments);
}

[[gnu::constructor]] void load() { announce(marked, pushed, popped, started, stopped); }

}  // namespace

#pragma GCC visibility push(default)
extern "C" {

void roctxMarkA(const char* message) {
    marked(__builtin_return_address(0), message);
    tell_other_tracer(Operation::mark, message);
}

int roctxRangePushA(const char* message) {
    pushed(__builtin_return_address(0), message, open_ranges);
    tell_other_tracer(Operation::range_push, message);
    return open_ranges++;
}

int roctxRangePop() {
    tell_other_tracer(Operation::range_pop, nullptr);
    if (open_ranges == 0) return -1;
    popped(__builtin_return_address(0), --open_ranges);
    return open_ranges;
}

uint64_t roctxRangeStartA(const char* message) {
    // Relaxed: it only has to be unique.
    const uint64_t id = last_id.fetch_add(1, std::memory_order_relaxed) + 1;
    started(__builtin_return_address(0), message, reinterpret_cast<Address>(id));
    tell_other_tracer(Operation::range_start, message, id);
    return id;
}

void roctxRangeStop(uint64_t id) {
    stopped(__builtin_return_address(0), reinterpret_cast<Address>(id));
    tell_other_tracer(Operation::range_stop, nullptr, id);
}

void roctxRegisterTracerCallback(TracerCallback callback) {
    tracer_callback.store(callback, std::memory_order_release);
}

uint32_t roctx_version_major() { return 4; }
uint32_t roctx_version_minor() { return 1; }
}
#pragma GCC visibility pop
