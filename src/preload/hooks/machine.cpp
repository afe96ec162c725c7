#include "preload/hooks/machine.hpp"

#include <cpuid.h>
#include <furrow/detail/shortcut.h>

#include <algorithm>

extern "C" {
// Written once, before any code is patched.
[[gnu::used]] FURROW_HIDDEN uint64_t furrow_vector_state_size = 0;
[[gnu::used]] FURROW_HIDDEN uint32_t furrow_vector_state_mask = 0;
}

namespace furrow::preload::hooks {

static_assert(sizeof(Registers) == 176 && red_zone == 128);

bool prepare_machine() noexcept {
    unsigned size = 0;
    unsigned offset = 0;
    unsigned features = 0;
    unsigned unused = 0;
    if (__get_cpuid(1, &size, &offset, &features, &unused) == 0 || (features & bit_OSXSAVE) == 0)
        return false;
    uint32_t enabled = 0;
    asm("xgetbv" : "=a"(enabled), "=d"(unused) : "c"(0));
    // x87, SSE, AVX, the three parts of AVX-512, and APX. No code that a hook calls changes AMX's tiles.
    furrow_vector_state_mask = enabled & 0x800E7U;
    furrow_vector_state_size = 576;
    for (unsigned part = 2; part < 32; ++part) {
        if ((furrow_vector_state_mask >> part & 1U) == 0) continue;
        __cpuid_count(0xD, part, size, offset, features, unused);
        furrow_vector_state_size = std::max<uint64_t>(furrow_vector_state_size, offset + size);
    }
    return true;
}

bool append_pair(const furrow_event* furrow_which, uint64_t first, uint64_t second) noexcept {
    constexpr size_t furrow_size = 16;
    size_t furrow_declined = 0;
    FURROW_SEQUENCE(
        "movq %[first], 4112(%%rdx)\n"
        "movq %[second], 4120(%%rdx)\n",
        [first] "r"(first), [second] "r"(second));
    return furrow_declined == 0;
}

}  // namespace furrow::preload::hooks

// The call returns to an idle instruction whose operand is the distance to the Site. Once that is known, the
// unwind tables name the patched function as the caller, as if it had called from the site.
asm(R"(
    .text
    .p2align 6
    .globl furrow_hook
    .hidden furrow_hook
    .type furrow_hook, @function
furrow_hook:
    .cfi_startproc
    endbr64
    lea -176(%rsp), %rsp
    .cfi_def_cfa_offset 184
    mov %rax, 0(%rsp)
    mov %rcx, 8(%rsp)
    mov %rdx, 16(%rsp)
    mov %rbx, 24(%rsp)
    mov %rbp, 40(%rsp)
    mov %rsi, 48(%rsp)
    mov %rdi, 56(%rsp)
    mov %r8, 64(%rsp)
    mov %r9, 72(%rsp)
    mov %r10, 80(%rsp)
    mov %r11, 88(%rsp)
    mov %r12, 96(%rsp)
    mov %r13, 104(%rsp)
    mov %r14, 112(%rsp)
    mov %r15, 120(%rsp)
    lahf
    seto %al
    mov %rax, 128(%rsp)
    lea 312(%rsp), %rax
    mov %rax, 32(%rsp)
    mov 176(%rsp), %rsi
    mov 3(%rsi), %eax
    add %rax, %rsi
    mov (%rsi), %rax
    inc %rax
    mov %rax, 136(%rsp)
    movups %xmm14, 144(%rsp)
    movups %xmm15, 160(%rsp)
    mov %rsp, %rbp
    .cfi_remember_state
    .cfi_def_cfa %rbp, 312
    .cfi_offset %rip, -176
    .cfi_offset %rbp, -272
    mov %rsp, %rdi
    and $-16, %rsp
    call furrow_handle_hook
    mov %rbp, %rsp
    movups 144(%rsp), %xmm14
    movups 160(%rsp), %xmm15
    mov 128(%rsp), %rax
    add $127, %al
    sahf
    mov 0(%rsp), %rax
    mov 8(%rsp), %rcx
    mov 16(%rsp), %rdx
    mov 48(%rsp), %rsi
    mov 56(%rsp), %rdi
    mov 64(%rsp), %r8
    mov 72(%rsp), %r9
    mov 80(%rsp), %r10
    mov 88(%rsp), %r11
    mov 40(%rsp), %rbp
    .cfi_restore_state
    lea 176(%rsp), %rsp
    .cfi_def_cfa_offset 8
    ret
    .cfi_endproc
    .size furrow_hook, . - furrow_hook

    .p2align 4
    .globl furrow_with_vectors_saved
    .hidden furrow_with_vectors_saved
    .type furrow_with_vectors_saved, @function
furrow_with_vectors_saved:
    .cfi_startproc
    push %rbp
    .cfi_def_cfa_offset 16
    .cfi_offset %rbp, -16
    mov %rsp, %rbp
    .cfi_def_cfa_register %rbp
    sub furrow_vector_state_size(%rip), %rsp
    and $-64, %rsp
    xor %edx, %edx
    .irp offset, 512, 520, 528, 536, 544, 552, 560, 568
    mov %rdx, \offset(%rsp)
    .endr
    mov furrow_vector_state_mask(%rip), %eax
    xsave64 (%rsp)
    mov %rdi, %rax
    mov %rsi, %rdi
    mov %rsp, %rsi
    call *%rax
    xor %edx, %edx
    mov furrow_vector_state_mask(%rip), %eax
    xrstor64 (%rsp)
    leave
    .cfi_def_cfa %rsp, 8
    ret
    .cfi_endproc
    .size furrow_with_vectors_saved, . - furrow_with_vectors_saved
)");
