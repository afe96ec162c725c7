#pragma once

#include <linux/perf_event.h>
#include <sys/resource.h>

#include <optional>

#include "os/clock.hpp"
#include "os/descriptor.hpp"
#include "os/mapping.hpp"

// The calling thread's performance counters. `type` and `config` are those of perf_event_attr.
namespace furrow::os {

/// For the software counters that the kernel keeps for every thread anyway, which need no permission.
inline std::optional<uint64_t> read_standing_counter(uint32_t type, uint64_t config) noexcept {
    if (type != PERF_TYPE_SOFTWARE) return std::nullopt;
    if (config == PERF_COUNT_SW_CPU_CLOCK || config == PERF_COUNT_SW_TASK_CLOCK)
        return read_clock(CLOCK_THREAD_CPUTIME_ID);
    const auto usage = [](auto pick) {
        rusage counts{};
        getrusage(RUSAGE_THREAD, &counts);
        return static_cast<uint64_t>(pick(counts));
    };
    switch (config) {
        case PERF_COUNT_SW_PAGE_FAULTS: return usage([](auto& of) { return of.ru_minflt + of.ru_majflt; });
        case PERF_COUNT_SW_PAGE_FAULTS_MIN: return usage([](auto& of) { return of.ru_minflt; });
        case PERF_COUNT_SW_PAGE_FAULTS_MAJ: return usage([](auto& of) { return of.ru_majflt; });
        case PERF_COUNT_SW_CONTEXT_SWITCHES:
            return usage([](auto& of) { return of.ru_nvcsw + of.ru_nivcsw; });
        default: return std::nullopt;
    }
}

/// The counter's page, which keeps it open. On failure errno has the cause.
inline Mapping open_counter(uint32_t type, uint64_t config) noexcept {
    perf_event_attr attributes{};
    attributes.size = sizeof attributes;
    attributes.type = type;
    attributes.config = config;
    // A migration happens in the kernel, by nature.
    attributes.exclude_kernel = type != PERF_TYPE_SOFTWARE || config != PERF_COUNT_SW_CPU_MIGRATIONS;
    const Descriptor counter(
        static_cast<int>(syscall(SYS_perf_event_open, &attributes, 0, -1, -1, PERF_FLAG_FD_CLOEXEC)));
    if (!counter) return {};
    return Mapping::shared(counter.get(), sizeof(perf_event_mmap_page), PROT_READ);
}

/// Whether read_counter_page() gives the count of this instant. Otherwise it is that of the last time that
/// the thread was given a CPU.
inline bool is_read_in_place([[maybe_unused]] const volatile perf_event_mmap_page& page) noexcept {
#if defined(__x86_64__)
    return page.cap_user_rdpmc != 0;
#else
    return false;
#endif
}

/// The protocol of perf_event_open(2). The kernel writes on this thread's CPU, so only the compiler could
/// reorder the reads.
inline uint64_t read_counter_page(const volatile perf_event_mmap_page& page) noexcept {
    for (;;) {
        const uint32_t sequence = page.lock;
        auto count = static_cast<uint64_t>(page.offset);
#if defined(__x86_64__)
        if (const uint32_t index = page.index; index != 0 && is_read_in_place(page)) {
            const unsigned unused_bits = 64U - page.pmc_width;
            const uint64_t raw = __builtin_ia32_rdpmc(static_cast<int>(index - 1));
            count += static_cast<uint64_t>(static_cast<int64_t>(raw << unused_bits) >> unused_bits);
        }
#endif
        if (page.lock == sequence) return count;
    }
}

}  // namespace furrow::os
