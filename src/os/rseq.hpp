#pragma once

#include <linux/rseq.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>

#include "os/sandbox.hpp"

// glibc registers every thread since 2.35. Weak, so that the library also loads with an older one.
extern "C" [[gnu::weak]] const ptrdiff_t __rseq_offset;
extern "C" [[gnu::weak]] const unsigned __rseq_size;

// Restartable sequences.
namespace furrow::os {

/// The kernel wants it just before the place of an abort. These are glibc's.
#if defined(__x86_64__)
inline constexpr uint32_t rseq_signature = 0x53053053;
#else
inline constexpr uint32_t rseq_signature = 0xD428BC00;
#endif

/// Its CPU number is above all real ones.
constexpr rseq area_without_cpu() noexcept {
    rseq area{};
    area.cpu_id = UINT32_MAX;
    return area;
}

/// One that is never registered. Initial-exec, like the next: at the same offset in every thread, as glibc's
/// is.
inline rseq* unregistered_rseq_area() noexcept {
    [[gnu::tls_model("initial-exec")]] static constinit thread_local rseq unregistered = area_without_cpu();
    return &unregistered;
}

inline bool has_glibc_area() noexcept { return &__rseq_size != nullptr && __rseq_size != 0; }

/// The calling thread's area: glibc's, or else our own, which has no CPU number unless we register it. The
/// kernel is done with that one before the thread's storage is used again.
inline rseq* rseq_area() noexcept {
    [[gnu::tls_model("initial-exec")]] static constinit thread_local rseq own = area_without_cpu();
    if (!has_glibc_area()) return &own;
    return reinterpret_cast<rseq*>(static_cast<char*>(__builtin_thread_pointer()) + __rseq_offset);
}

/// Whether to register our own area. `setting` is the value of FURROW_RSEQ, or null. A glibc that could have
/// registered one has been told not to, or has failed. A seccomp filter may be older than the call, and kill
/// for it.
inline bool should_register_own_area(const char* setting) noexcept {
    if (has_glibc_area()) return false;
    if (setting != nullptr && *setting != '\0') return std::strcmp(setting, "0") != 0;
    return &__rseq_size == nullptr && prctl(PR_GET_SECCOMP) == 0;
}

/// The same in every thread, for a variable of static thread-local storage.
inline ptrdiff_t offset_from_thread_pointer(const void* variable) noexcept {
    return reinterpret_cast<intptr_t>(variable) - reinterpret_cast<intptr_t>(__builtin_thread_pointer());
}

/// Makes the kernel forget the thread's last sequence, whose description it would read at the next
/// preemption. Relaxed: only this thread and the kernel on its behalf use the word.
/// The headers before Linux 5.18 declare it as a union.
inline void disarm_sequence(rseq* area) noexcept {
    __atomic_store_n(reinterpret_cast<uint64_t*>(&area->rseq_cs), 0, __ATOMIC_RELAXED);
}

/// Ends the calling thread's registration, or makes it, with the size and signature that glibc uses.
/// Without one, the area has no CPU number, so every sequence declines. Returns whether the kernel has done
/// it.
inline bool set_sequences_registered(bool is_registered) noexcept {
    constexpr unsigned first_size = 32;
    rseq* area = rseq_area();
    if (!may_make(Calls::sequences)) return false;
    disarm_sequence(area);
    return syscall(SYS_rseq, area, std::max(first_size, has_glibc_area() ? __rseq_size : 0),
                   is_registered ? 0 : RSEQ_FLAG_UNREGISTER, rseq_signature) == 0;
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
[[gnu::always_inline]] inline bool restartable_copy(rseq* area, uint32_t cpu, void* word, uint64_t expected,
                                                    uint64_t next, void* to, uint64_t first, const void* rest,
                                                    size_t size) noexcept {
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
    // The last store releases the others. The signature is a breakpoint, so the usual way jumps over it.
    uint32_t committed = 0;
    asm volatile(
        ".pushsection __rseq_cs, \"aw?\"\n"
        ".balign 32\n"
        "3: .quad 0, 1f, 2f - 1f, 4f\n"
        ".popsection\n"
        "adrp x15, 3b\n"
        "add x15, x15, :lo12:3b\n"
        "str x15, [%[area], %[sequence_offset]]\n"
        "1: ldr w15, [%[area], %[cpu_offset]]\n"
        "ldr x16, [%[word]]\n"
        "cmp w15, %w[cpu]\n"
        "ccmp x16, %[expected], 0, eq\n"
        "b.ne 4f\n"
        "str %[first], [%[to]]\n"
        "mov x15, 0\n"
        "5: add x14, %[rest], x15\n"
        "ldp x16, x17, [x14]\n"
        "add x14, %[to], x15\n"
        "stp x16, x17, [x14, 8]\n"
        "add x15, x15, 16\n"
        "cmp x15, %[size]\n"
        "b.lo 5b\n"
        "stlr %[next], [%[word]]\n"
        "2: mov %w[committed], 1\n"
        "b 4f\n"
        ".inst 0xD428BC00\n"
        "4:\n"
        : [committed] "+&r"(committed)
        : [area] "r"(area), [cpu] "r"(cpu), [word] "r"(word), [expected] "r"(expected), [next] "r"(next),
          [to] "r"(to), [first] "r"(first), [rest] "r"(rest), [size] "r"(size),
          [sequence_offset] "i"(offsetof(rseq, rseq_cs)), [cpu_offset] "i"(offsetof(rseq, cpu_id))
        : "x14", "x15", "x16", "x17", "cc", "memory");
    return committed != 0;
#endif
}

}  // namespace furrow::os
