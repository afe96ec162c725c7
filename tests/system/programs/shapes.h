/* Functions of x86-64 whose shapes are hard to patch. Each takes a number and returns one. No padding follows
 * those that start with `tight`. */
#pragma once

#define FUNCTION(name, body)                                                                         \
    long name(long);                                                                                 \
    __asm__(".text\n.globl " #name "\n.type " #name ", @function\n" #name ":\n.cfi_startproc\n" body \
            "\n.cfi_endproc\n.size " #name ", . - " #name "\n")
#define PADDED(name, body) \
    FUNCTION(name, body);  \
    __asm__(".p2align 5")

__asm__(".text\n.p2align 5");
PADDED(shape_one_byte, "ret");
PADDED(shape_short, "lea 1(%rdi), %rax; ret");
PADDED(shape_marked, "endbr64; lea 2(%rdi), %rax; ret");
/* Its loop leads back to its first instruction, which is no new call. */
PADDED(shape_loop, "1: sub $3, %rdi; jg 1b; mov %rdi, %rax; ret");
/* A jump lands within its first five bytes. */
PADDED(shape_early_target, "xor %eax, %eax; 1: inc %eax; dec %edi; jg 1b; ret");
PADDED(shape_early_call,
       "push %rbx; .cfi_def_cfa_offset 16; call shape_short; pop %rbx; .cfi_def_cfa_offset 8; ret");
/* Flags and the red zone live across the moved instructions. */
PADDED(
    shape_red_zone,
    "mov %rdi, -8(%rsp); cmp $5, %rdi; jl 1f; mov -8(%rsp), %rax; ret; 1: setl %al; movzbl %al, %eax; ret");
PADDED(shape_relative, "mov shape_constant(%rip), %rax; add %rdi, %rax; ret");
PADDED(shape_conditional_tail, "test $1, %dil; jne labs@PLT; jmp shape_short");
PADDED(shape_lock_skipped, "test %rdi, %rdi; je 1f; lock; 1: incq -8(%rsp); mov %rdi, %rax; ret");
FUNCTION(
    tight_framed,
    "push %rbp; .cfi_def_cfa_offset 16; .cfi_offset %rbp, -16; mov %rsp, %rbp; .cfi_def_cfa_register %rbp;"
    "sub $16, %rsp; mov %rdi, -8(%rbp); mov -8(%rbp), %rdi; add $100, %rdi; call shape_short;"
    "leave; .cfi_def_cfa %rsp, 8; ret");
FUNCTION(tight_short, "lea 3(%rdi), %eax; ret");
FUNCTION(tight_hopeless, "ret");
PADDED(shape_with_data, "lea 1f(%rip), %rax; movzbl (%rax), %eax; ret; 1: .byte 0xC3");
__asm__(".section .rodata\nshape_constant: .quad 1000\n.text");

/* Calls each once. */
static inline long call_all_shapes(long number) {
    shape_one_byte(number);
    tight_hopeless(number);
    return shape_short(number) + shape_marked(number) + shape_loop(number) + shape_early_target(number) +
           shape_early_call(number) + shape_red_zone(number) + shape_relative(number) +
           shape_conditional_tail(number) + shape_lock_skipped(number) + tight_framed(number) +
           tight_short(number) + shape_with_data(number);
}
