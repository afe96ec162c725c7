#include "runtime/counters.hpp"

#include "os/errno_guard.hpp"
#include "os/perf.hpp"

namespace furrow::runtime {

uint64_t read_thread_counter(ThreadState& thread, uint32_t type, uint64_t config) noexcept {
    if (!os::may_make(os::Calls::counters)) return 0;
    const os::ErrnoGuard keep_errno;
    if (const std::optional<uint64_t> count = os::read_standing_counter(type, config)) return *count;
    for (OpenCounter& counter : thread.counters) {
        // Atomic against a signal handler, which then finds no page yet or takes the next slot.
        uint32_t tag = 0;
        if (counter.tag == 0 && __atomic_compare_exchange_n(&counter.tag, &tag, type + 1, false,
                                                            __ATOMIC_RELAXED, __ATOMIC_RELAXED)) {
            counter.config = config;
            counter.page = os::open_counter(type, config).release();
        }
        if (counter.tag != type + 1 || counter.config != config) continue;
        const auto* page = static_cast<const perf_event_mmap_page*>(counter.page);
        return page == nullptr ? 0 : os::read_counter_page(*page);
    }
    return 0;
}

void close_counters(ThreadState& thread) noexcept {
    for (OpenCounter& counter : thread.counters) {
        if (counter.tag == 0) continue;
        // Relaxed: it only decides who unmaps, the runtime or a thread that takes over the state.
        if (void* page = __atomic_exchange_n(&counter.page, nullptr, __ATOMIC_RELAXED))
            os::Mapping::adopt(page, sizeof(perf_event_mmap_page));
        counter.tag = 0;
    }
}

}  // namespace furrow::runtime
