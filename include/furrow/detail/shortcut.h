/* The append that probes inline: one restartable sequence, which writes a record straight into the lane of
 * the current CPU. It is only ever an offer. Whenever it declines, the probe calls furrow_write(), so a
 * runtime whose lanes differ from these keeps programs working by leaving `lane_count` at zero.
 * docs/architecture.md explains the protocol. */
#ifndef FURROW_DETAIL_SHORTCUT_H
#define FURROW_DETAIL_SHORTCUT_H

#include "abi.h"

/* The sequence below knows these structures by their offsets. It loads the pointer to a shortcut and uses
 * what that leads to without an interruption in between, so the runtime can free all of it once it has had
 * the kernel interrupt every thread. */
struct furrow_shortcut {
    const void* lanes;   /* a pointer for each CPU, to: head, limit and, 4096 bytes on, the data */
    uint32_t lane_count; /* 0 to decline all events */
    uint32_t mask;       /* turns a head into an offset in the data */
    uint64_t label;      /* what follows a record's time, for an empty payload */
    uint64_t advance;    /* what such a record adds to the head, plus 7 for rounding up */
    /* From the thread pointer to a pointer to the thread's furrow_contexts; 0 if there are none to write. */
    ptrdiff_t contexts_offset;
    uint64_t contexts_key;
    uint64_t contexts_size;
};

struct furrow_contexts {
    uint64_t key; /* of the contexts that `bytes` holds; 0 for none */
    unsigned char bytes[32];
};

/* What furrow_event::runtime points to, for ever. */
struct furrow_route {
    const struct furrow_shortcut* shortcut;
    ptrdiff_t rseq_offset; /* from the thread pointer; never 0 */
};

#if defined(__x86_64__) && defined(__SSE2__) && !defined(__CUDACC__)
/* clang-format off */
/* Mixing the two encodings would stall a program that uses the wide registers. */
#ifdef __AVX__
#define FURROW_MOVE_16 "vmovups "
#else
#define FURROW_MOVE_16 "movups "
#endif

/* `copy` puts the payload at 4112(%rdx), may change %rax and %rcx, and may spoil 32 bytes after it. Declining and
 * being interrupted both lead to label 4 with `declined` not zero; furrow_write() then disarms the sequence, which must not
 * outlive its shared library. The kernel wants glibc's signature before that label: it is the operand of an
 * idle instruction, which keeps the label within the function, where unwinders know the frame. */
#define FURROW_SEQUENCE(copy, ...) \
    __asm__ __volatile__( \
        "{.pushsection __rseq_cs, \"aw?\"\n" \
        ".balign 32\n" \
        "3: .quad 0, 1f, 2f - 1f, 4f\n" \
        ".popsection\n" \
        "movq 8(%[event]), %%rcx\n" \
        "movq 8(%%rcx), %[declined]\n" \
        "leaq 3b(%%rip), %%rax\n" \
        "movq %%rax, %%fs:8(%[declined])\n" \
        "1: movl %%fs:4(%[declined]), %%eax\n" /* the CPU */ \
        "movq (%%rcx), %%rcx\n" \
        "cmpl 8(%%rcx), %%eax\n" \
        "jae 4f\n" \
        "movq (%%rcx), %%r10\n" \
        "movq (%%r10, %%rax, 8), %%r10\n" /* its lane */ \
        "rdtsc\n" /* early, so that the loads that follow overlap it */ \
        "shlq $32, %%rdx\n" \
        "orq %%rdx, %%rax\n" \
        "movq (%%r10), %%r11\n" \
        "movl 12(%%rcx), %%edx\n" \
        "andl %%r11d, %%edx\n" \
        "addq %%r10, %%rdx\n" \
        "addq 24(%%rcx), %%r11\n" \
        "addq %[size], %%r11\n" \
        "andq $-8, %%r11\n" /* the next head */ \
        "cmpl %%r11d, 8(%%r10)\n" \
        "js 4f\n" \
        "prefetchw 5120(%%rdx)\n" \
        "movq %%rax, 4096(%%rdx)\n" \
        "movq 16(%%rcx), %%rax\n" \
        "addq %[size], %%rax\n" \
        "movq %%rax, 4104(%%rdx)\n" \
        "movq 32(%%rcx), %%rax\n" \
        "testq %%rax, %%rax\n" \
        "jz 5f\n" \
        "movq %%fs:(%%rax), %%rax\n" \
        FURROW_MOVE_16 "8(%%rax), %%xmm14\n" \
        FURROW_MOVE_16 "24(%%rax), %%xmm15\n" \
        "movq (%%rax), %%rax\n" \
        "cmpq 40(%%rcx), %%rax\n" \
        "jne 4f\n" \
        FURROW_MOVE_16 "%%xmm14, 4112(%%rdx)\n" \
        FURROW_MOVE_16 "%%xmm15, 4128(%%rdx)\n" \
        "addq 48(%%rcx), %%rdx\n" \
        "5:" copy \
        "movq %%r11, (%%r10)\n" /* the commit; x86 keeps the stores before it in order */ \
        "2: movq $0, %%fs:8(%[declined])\n" \
        "xorq %[declined], %[declined]\n" \
        "movl $0x53053053, %%eax\n" \
        "4:" \
        "|mov %[declined], 1}" /* under -masm=intel */ \
        : [declined] "=&r"(furrow_declined) \
        : [event] "r"(furrow_which), [size] "re"(furrow_size), __VA_ARGS__ \
        : "rax", "rcx", "rdx", "r10", "r11", "xmm14", "xmm15", "cc", "memory")

/* Returns whether the event is committed. Its state must have been FURROW_STATE_PLAIN, or its prefilter
 * must have rejected it. */
FURROW_INLINE int furrow_take_shortcut(const struct furrow_event* furrow_which,
                                       unsigned char* furrow_payload, size_t furrow_size) {
    size_t furrow_declined;
    uint64_t furrow_words[2] = {0, 0};
    if (__builtin_constant_p(furrow_size) && furrow_size <= 8) {
        __builtin_memcpy(furrow_words, furrow_payload, furrow_size);
        FURROW_SEQUENCE("movq %[first], 4112(%%rdx)\n", [first] "r"(furrow_words[0]));
    } else if (__builtin_constant_p(furrow_size) && furrow_size <= 16) {
        __builtin_memcpy(&furrow_words[0], furrow_payload, 8);
        __builtin_memcpy(&furrow_words[1], furrow_payload + 8, furrow_size - 8);
        FURROW_SEQUENCE("movq %[first], 4112(%%rdx)\n"
                        "movq %[second], 4120(%%rdx)\n",
                        [first] "r"(furrow_words[0]), [second] "r"(furrow_words[1]));
    } else {
        FURROW_SEQUENCE("xorl %%eax, %%eax\n"
                        "6: prefetchw 5184(%%rdx, %%rax)\n"
                        FURROW_MOVE_16 "(%[payload], %%rax), %%xmm14\n"
                        FURROW_MOVE_16 "16(%[payload], %%rax), %%xmm15\n"
                        FURROW_MOVE_16 "%%xmm14, 4112(%%rdx, %%rax)\n"
                        FURROW_MOVE_16 "%%xmm15, 4128(%%rdx, %%rax)\n"
                        "addq $32, %%rax\n"
                        "cmpq %[size], %%rax\n"
                        "jb 6b\n",
                        [payload] "r"(furrow_payload));
    }
    return furrow_declined == 0;
}
/* clang-format on */
#elif defined(__aarch64__) && !defined(__CUDACC__)
/* clang-format off */
/* The same steps. `copy` puts the payload at x15, may change x15 to x17, and may spoil 16 bytes after it. Each
 * pointer leads to the next load, and the stores depend on the branch on the limit, so no load needs a barrier.
 * The signature before label 4 is a breakpoint. */
#define FURROW_SEQUENCE(copy, ...) \
    __asm__ __volatile__( \
        ".pushsection __rseq_cs, \"aw?\"\n" \
        ".balign 32\n" \
        "3: .quad 0, 1f, 2f - 1f, 4f\n" \
        ".popsection\n" \
        "ldr x10, [%[event], 8]\n" \
        "mrs x9, tpidr_el0\n" \
        "ldr %[declined], [x10, 8]\n" \
        "add %[declined], %[declined], x9\n" \
        "adrp x11, 3b\n" \
        "add x11, x11, :lo12:3b\n" \
        "str x11, [%[declined], 8]\n" \
        "1: ldr w11, [%[declined], 4]\n" /* the CPU */ \
        "ldr x10, [x10]\n" \
        "ldp w12, w14, [x10, 8]\n" \
        "cmp w11, w12\n" \
        "b.hs 4f\n" \
        "ldr x12, [x10]\n" \
        "ldr x12, [x12, w11, uxtw 3]\n" /* its lane */ \
        "ldr x13, [x12]\n" \
        "ldr x11, [x12, 8]\n" \
        "ldp x16, x17, [x10, 16]\n" \
        "and w14, w14, w13\n" \
        "add x14, x14, x12\n" \
        "add x14, x14, 1, lsl 12\n" \
        "add x13, x13, x17\n" \
        "add x13, x13, %[size]\n" \
        "and x13, x13, -8\n" /* the next head */ \
        "cmp w11, w13\n" \
        "b.mi 4f\n" \
        "prfm pstl1keep, [x14, 1024]\n" \
        "add x11, x16, %[size]\n" \
        "add x15, x14, 16\n" \
        "ldr x16, [x10, 32]\n" \
        "cbz x16, 5f\n" \
        "ldr x9, [x9, x16]\n" \
        "ldr x16, [x9]\n" \
        "ldp x17, x10, [x10, 40]\n" \
        "cmp x16, x17\n" \
        "b.ne 4f\n" \
        "ldp x16, x17, [x9, 8]\n" \
        "stp x16, x17, [x15]\n" \
        "ldp x16, x17, [x9, 24]\n" \
        "stp x16, x17, [x15, 16]\n" \
        "add x15, x15, x10\n" \
        "5:" copy \
        "isb\n" /* or the counter could be read any time earlier */ \
        "mrs x16, cntvct_el0\n" \
        "stp x16, x11, [x14]\n" \
        "stlr x13, [x12]\n" /* the commit, which releases the record */ \
        "2: str xzr, [%[declined], 8]\n" \
        "mov %[declined], 0\n" \
        "b 4f\n" \
        ".inst 0xD428BC00\n" \
        "4:" \
        : [declined] "=&r"(furrow_declined) \
        : [event] "r"(furrow_which), [size] "r"(furrow_size), __VA_ARGS__ \
        : "x9", "x10", "x11", "x12", "x13", "x14", "x15", "x16", "x17", "cc", "memory")

FURROW_INLINE int furrow_take_shortcut(const struct furrow_event* furrow_which,
                                       unsigned char* furrow_payload, size_t furrow_size) {
    size_t furrow_declined;
    uint64_t furrow_words[2] = {0, 0};
    if (__builtin_constant_p(furrow_size) && furrow_size <= 16) {
        __builtin_memcpy(furrow_words, furrow_payload, furrow_size);
        FURROW_SEQUENCE("stp %[first], %[second], [x15]\n", [first] "r"(furrow_words[0]), [second] "r"(furrow_words[1]));
    } else {
        FURROW_SEQUENCE("mov x9, %[payload]\n"
                        "mov x10, %[size]\n"
                        "6: ldp x16, x17, [x9], 16\n"
                        "stp x16, x17, [x15], 16\n"
                        "subs x10, x10, 16\n"
                        "b.gt 6b\n",
                        [payload] "r"(furrow_payload));
    }
    return furrow_declined == 0;
}
/* clang-format on */
#else
#define furrow_take_shortcut(event, payload, size) 0
#endif

#endif
