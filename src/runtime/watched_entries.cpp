#include "runtime/watched_entries.hpp"

[[gnu::used]] void* furrow_original_setjmp;
[[gnu::used]] void* furrow_original__setjmp;
[[gnu::used]] void* furrow_original___sigsetjmp;

// clang-format off
#define FURROW_FUNCTION(name, body) \
    asm(".pushsection .text\n" \
        ".globl " name "\n" \
        ".hidden " name "\n" \
        ".type " name ", %function\n" \
        ".balign 16\n" \
        name ":\n" \
        ".cfi_startproc\n" \
        body \
        ".cfi_endproc\n" \
        ".size " name ", . - " name "\n" \
        ".popsection")

#if defined(__x86_64__)

// The child writes over the stack, so the return address waits in a register. The child leaves by a jump,
// since a return would also take that address off a shadow stack, where the parent still needs it.
FURROW_FUNCTION("furrow_watched_vfork",
    "endbr64\n"
    "subq $8, %rsp\n .cfi_adjust_cfa_offset 8\n"
    "call furrow_before_vfork\n"
    "addq $8, %rsp\n .cfi_adjust_cfa_offset -8\n"
    "popq %rdx\n .cfi_adjust_cfa_offset -8\n .cfi_register %rip, %rdx\n"
    "movl $58, %eax\n"  // SYS_vfork
    "syscall\n"
    "testq %rax, %rax\n"
    "jnz 1f\n"
    "jmp *%rdx\n"
    "1: pushq %rdx\n .cfi_adjust_cfa_offset 8\n .cfi_offset %rip, -8\n"
    "movq %rax, %rdi\n"
    "jmp furrow_after_vfork\n");

#define FURROW_SETJMP(name) \
    FURROW_FUNCTION("furrow_watched_" name, \
        "endbr64\n" \
        "subq $24, %rsp\n .cfi_adjust_cfa_offset 24\n" \
        "movq %rdi, (%rsp)\n" \
        "movq %rsi, 8(%rsp)\n" \
        "call furrow_before_setjmp\n" \
        "movq (%rsp), %rdi\n" \
        "movq 8(%rsp), %rsi\n" \
        "addq $24, %rsp\n .cfi_adjust_cfa_offset -24\n" \
        "jmp *furrow_original_" name "(%rip)\n")

#else

// "hint 34" is the landing pad of branch target identification.
FURROW_FUNCTION("furrow_watched_vfork",
    "hint 34\n"
    "str x30, [sp, -16]!\n .cfi_adjust_cfa_offset 16\n .cfi_offset x30, -16\n"
    "bl furrow_before_vfork\n"
    "ldr x30, [sp], 16\n .cfi_adjust_cfa_offset -16\n .cfi_restore x30\n"
    "mov x0, 0x4111\n"  // CLONE_VM | CLONE_VFORK | SIGCHLD
    "mov x1, sp\n"
    "mov x8, 220\n"  // SYS_clone
    "svc 0\n"
    "cbz x0, 1f\n"
    "b furrow_after_vfork\n"
    "1: ret\n");

#define FURROW_SETJMP(name) \
    FURROW_FUNCTION("furrow_watched_" name, \
        "hint 34\n" \
        "stp x0, x1, [sp, -32]!\n .cfi_adjust_cfa_offset 32\n" \
        "str x30, [sp, 16]\n .cfi_offset x30, -16\n" \
        "bl furrow_before_setjmp\n" \
        "ldr x30, [sp, 16]\n .cfi_restore x30\n" \
        "ldp x0, x1, [sp], 32\n .cfi_adjust_cfa_offset -32\n" \
        "adrp x16, furrow_original_" name "\n" \
        "ldr x16, [x16, :lo12:furrow_original_" name "]\n" \
        "br x16\n")

#endif

FURROW_SETJMP("setjmp");
FURROW_SETJMP("_setjmp");
FURROW_SETJMP("__sigsetjmp");
// clang-format on
