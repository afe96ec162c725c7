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

[[gnu::constructor]] void load() { announce(marked, pushed, popped, started, stopped); }

}  // namespace

#pragma GCC visibility push(default)
extern "C" {

void roctxMarkA(const char* message) { marked(__builtin_return_address(0), message); }

int roctxRangePushA(const char* message) {
    pushed(__builtin_return_address(0), message, open_ranges);
    return open_ranges++;
}

int roctxRangePop() {
    if (open_ranges == 0) return -1;
    popped(__builtin_return_address(0), --open_ranges);
    return open_ranges;
}

uint64_t roctxRangeStartA(const char* message) {
    // Relaxed: it only has to be unique.
    const uint64_t id = last_id.fetch_add(1, std::memory_order_relaxed) + 1;
    started(__builtin_return_address(0), message, reinterpret_cast<Address>(id));
    return id;
}

void roctxRangeStop(uint64_t id) { stopped(__builtin_return_address(0), reinterpret_cast<Address>(id)); }

uint32_t roctx_version_major() { return 4; }
uint32_t roctx_version_minor() { return 1; }
}
#pragma GCC visibility pop
