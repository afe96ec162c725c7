#include "runtime/resident_memory.hpp"

#include <furrow/detail/serialize.h>
#include <sys/resource.h>

#include "os/errno_guard.hpp"
#include "runtime/attachment.hpp"
#include "runtime/for_helpers.hpp"
#include "runtime/proc_files.hpp"
#include "runtime/process_event.hpp"

#pragma weak furrow_helper_records_memory

// Since glibc 2.32.
extern "C" [[gnu::weak]] char __libc_single_threaded;

namespace furrow::runtime {
namespace {

constexpr uint64_t kibibyte = 1024;

/// Both leave out shared memory, which holds the tracer's buffers.
constinit ProcessEvent memory_sampled{"furrow_memory:resident",
                                      {number_field("bytes", 8), number_field("peak_bytes", 8)}};

/// Relaxed, both: two threads that sample at once do no harm.
constinit std::atomic<uint64_t> sampled_at{0};
constinit std::atomic<uint64_t> known_high_water{0};

/// The kernel carries it over from the program before an exec(). 0 in a sandbox that forbids asking.
uint64_t high_water() noexcept {
    rusage usage{};
    if (os::may_make(os::Calls::counters)) getrusage(RUSAGE_SELF, &usage);
    return static_cast<uint64_t>(usage.ru_maxrss) * kibibyte;
}

struct Amounts {
    uint64_t bytes = 0;
    uint64_t peak_bytes = 0;
};

[[gnu::noinline]] Amounts read_status() noexcept {
    Amounts amounts;
    uint64_t shared = 0;
    for_each_line("/proc/thread-self/status", [&](const char* line) {
        const std::string_view text = line;
        uint64_t* amount = text.starts_with("VmRSS:")      ? &amounts.bytes
                           : text.starts_with("VmHWM:")    ? &amounts.peak_bytes
                           : text.starts_with("RssShmem:") ? &shared
                                                           : nullptr;
        if (amount != nullptr) *amount = std::strtoull(std::strchr(line, ':') + 1, nullptr, 10) * kibibyte;
    });
    return {amounts.bytes - std::min(shared, amounts.bytes),
            amounts.peak_bytes - std::min(shared, amounts.peak_bytes)};
}

/// A lower bound, and only if the high-water mark has risen: the process is then near it.
Amounts estimate() noexcept {
    const uint64_t highest = high_water();
    const EpochGuard reader;
    if (highest <= known_high_water.exchange(highest, std::memory_order_relaxed)) return {};
    uint64_t buffers = 0;
    for (const Binding& binding : memory_sampled.type()->plan().bindings)
        buffers += binding.has_rings() ? binding.channel->rings.committed_bytes() : 0;
    const uint64_t bytes = highest - std::min(buffers, highest);
    return {bytes, bytes};
}

}  // namespace

void declare_resident_memory(EventTypes& types) noexcept {
    if ((&furrow_helper_records_memory == nullptr && !has_late_memory_helper()) ||
        memory_sampled.type() != nullptr)
        return;
    known_high_water.store(high_water(), std::memory_order_relaxed);
    sampled_at.store(furrow_now(), std::memory_order_relaxed);
    memory_sampled.declare(types);
}

void sample_memory(bool is_last) noexcept {
    if (!memory_sampled.is_on()) return;
    const os::ErrnoGuard keep_errno;
    // The file takes a descriptor, which another thread may count on getting, or may dup2() onto.
    const bool is_alone = &__libc_single_threaded != nullptr && __libc_single_threaded != 0;
    const Amounts amounts = is_last || is_alone ? read_status() : estimate();
    if (amounts.bytes != 0)
        memory_sampled.write(furrow_integer(amounts.bytes), furrow_integer(amounts.peak_bytes));
}

}  // namespace furrow::runtime

bool furrow_adapter_sample_memory() {
    using namespace furrow;
    constexpr uint64_t interval = 20 * os::millisecond;
    if (!runtime::memory_sampled.is_on()) return false;
    const uint64_t now = furrow_now();
    if (now - runtime::sampled_at.load(std::memory_order_relaxed) < interval) return false;
    runtime::sampled_at.store(now, std::memory_order_relaxed);
    runtime::sample_memory(false);
    return true;
}
