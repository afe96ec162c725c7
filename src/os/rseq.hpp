#pragma once

#include <linux/rseq.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "os/sandbox.hpp"

// glibc registers every thread since 2.35. Weak, so that the library also loads with an older one.
extern "C" [[gnu::weak]] const ptrdiff_t __rseq_offset;
extern "C" [[gnu::weak]] const unsigned __rseq_size;

// Restartable sequences. An architecture gets its sequence only once that has run on a kernel of its own;
// until then its threads have no area, and so use the spare lanes.
namespace furrow::os {

#if defined(__x86_64__)
inline constexpr bool has_restartable_copy = true;
#else
inline constexpr bool has_restartable_copy = false;
#endif

/// An area whose CPU number is above all real ones.
inline rseq* unregistered_rseq_area() noexcept {
    // Initial-exec: at the same offset in every thread, like glibc's.
    [[gnu::tls_model("initial-exec")]] static constinit thread_local rseq unregistered = [] {
        rseq area{};
        area.cpu_id = UINT32_MAX;
        return area;
    }();
    return &unregistered;
}

/// The calling thread's area, if it has one.
inline rseq* rseq_area() noexcept {
    if (!has_restartable_copy || &__rseq_size == nullptr || __rseq_size == 0) return unregistered_rseq_area();
    return reinterpret_cast<rseq*>(static_cast<char*>(__builtin_thread_pointer()) + __rseq_offset);
}

/// The same in every thread, for a variable of static thread-local storage.
inline ptrdiff_t offset_from_thread_pointer(const void* variable) noexcept {
    return reinterpret_cast<intptr_t>(variable) - reinterpret_cast<intptr_t>(__builtin_thread_pointer());
}

/// Makes the kernel forget the thread's last sequence, whose description it would read at the next
/// preemption. Relaxed: only this thread and the kernel on its behalf use the word.
inline void disarm_sequence(rseq* area) noexcept { __atomic_store_n(&area->rseq_cs, 0, __ATOMIC_RELAXED); }

/// Ends the calling thread's registration, or makes it again, with the size and signature that glibc uses.
/// Without one, the area has no CPU number, so every sequence declines. Returns whether the kernel has done
/// it.
inline bool set_sequences_registered(bool is_registered) noexcept {
    constexpr unsigned first_size = 32;
    constexpr uint32_t signature = 0x53053053;
    rseq* area = rseq_area();
    if (area == unregistered_rseq_area() || !may_make(Calls::sequences)) return false;
    disarm_sequence(area);
    return syscall(SYS_rseq, area, std::max(first_size, __rseq_size),
                   is_registered ? 0 : RSEQ_FLAG_UNREGISTER, signature) == 0;
}

/// Relaxed: only the kernel writes it, on this thread's behalf, and the sequence checks it again.
inline uint32_t current_cpu(const rseq* area) noexcept {
    return __atomic_load_n(&area->cpu_id, __ATOMIC_RELAXED);
}

/// restartable_copy() reads and writes up to this many bytes more than it is asked to.
inline constexpr size_t restartable_copy_excess = 32;

/// If the thread is on `cpu` and `*word` is `expected`: stores `first` at `to`, copies `size` bytes from
/// `rest` to just after it, and stores `next` in `*word`. Returns false, with `*word` untouched, if either
/// had changed or if the thread was preempted, migrated or signalled on the way.
[[gnu::always_inline]] inline bool restartable_copy(
    [[maybe_unused]] rseq* area, [[maybe_unused]] uint32_t cpu, [[maybe_unused]] void* word,
    [[maybe_unused]] uint64_t expected, [[maybe_unused]] uint64_t next, [[maybe_unused]] void* to,
    [[maybe_unused]] uint64_t first, [[maybe_unused]] const void* rest,
    [[maybe_unused]] size_t size) noexcept {
#if defined(__x86_64__)
    // x86 keeps stores in order, so the last one releases the others. The kernel wants glibc's signature
    // before the place of an abort; as an operand it keeps that place where unwinders know the frame.
    bool committed = false;
    asm volatile(
        ".pushsection __rseq_cs, \"aw?\"\n"
        ".balign 32\n"
        "3: .long 0, 0\n"  // struct rseq_cs: version, flags, start, length, where to go on an abort
        ".quad 1f, 2f - 1f, 4f\n"
        ".popsection\n"
        "leaq 3b(%%rip), %%rcx\n"
        "movq %%rcx, %c[sequence_offset](%[area])\n"
        "1: cmpl %[cpu], %c[cpu_offset](%[area])\n"
        "jne 4f\n"
        "cmpq %[expected], (%[word])\n"
        "jne 4f\n"
        "movq %[first], (%[to])\n"
        "xorl %%ecx, %%ecx\n"
        "5: movups (%[rest], %%rcx), %%xmm0\n"
        "movups 16(%[rest], %%rcx), %%xmm1\n"
        "movups %%xmm0, 8(%[to], %%rcx)\n"
        "movups %%xmm1, 24(%[to], %%rcx)\n"
        "addq $32, %%rcx\n"
        "cmpq %[size], %%rcx\n"
        "jb 5b\n"
        "movq %[next], (%[word])\n"
        "2: movb $1, %[committed]\n"
        "movl $0x53053053, %%ecx\n"
        "4:\n"
        : [committed] "+&q"(committed)
        : [area] "r"(area), [cpu] "r"(cpu), [word] "r"(word), [expected] "r"(expected), [next] "r"(next),
          [to] "r"(to), [first] "r"(first), [rest] "r"(rest), [size] "r"(size),
          [sequence_offset] "i"(offsetof(rseq, rseq_cs)), [cpu_offset] "i"(offsetof(rseq, cpu_id))
        : "rcx", "xmm0", "xmm1", "cc", "memory");
    return committed;
#else
    return false;
#endif
}

}  // namespace furrow::os
