/* Prints the registers that a call of a function has changed, although that changes none. */
#include <stdio.h>
#include <string.h>
#include <sys/sdt.h>

enum { general_count = 15, vector_count = 16 };
struct State {
    unsigned char vectors[vector_count][32];
    unsigned long general[general_count];
    unsigned long flags;
};

/* It takes an argument, so that --arguments has work to do. */
__attribute__((noipa)) void idle(const char* text) {
    STAP_PROBE1(registers, idle, text);
    __asm__ volatile("nopl 100(%rax)");
}

void call_idle(const struct State* before, struct State* after);
#define GENERAL "rax, rcx, rdx, rbx, rbp, rsi, r8, r9, r10, r11, r12, r13, r14, r15, rdi"
#define VECTORS "0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15"
__asm__(
    ".text; .globl call_idle; call_idle:\n"
    ".irp name, rbx, rbp, r12, r13, r14, r15, rsi; push %\\name; .endr\n"
    ".irp number, " VECTORS
    "; vmovdqu 32 * \\number(%rdi), %ymm\\number; .endr\n"
    "push 632(%rdi); popf\n"
    ".set place, 512; .irp name, " GENERAL
    "; mov place(%rdi), %\\name; .set place, place + 8; .endr\n"
    "call idle\n"
    "xchg %rdi, (%rsp); pop 624(%rdi); pushf; pop 632(%rdi)\n"
    ".set place, 512; .irp name, " GENERAL
    "; .if place < 624; mov %\\name, place(%rdi); .endif\n"
    ".set place, place + 8; .endr\n"
    ".irp number, " VECTORS
    "; vmovdqu %ymm\\number, 32 * \\number(%rdi); .endr\n"
    ".irp name, r15, r14, r13, r12, rbp, rbx; pop %\\name; .endr; ret");

int main(void) {
    const unsigned long all_arithmetic_flags = 0x8D5;
    for (int round = 0; round < 1000; round++) {
        struct State before, after;
        for (size_t at = 0; at < sizeof before; at++)
            ((unsigned char*)&before)[at] = (unsigned char)(at * 7 + round);
        before.flags = 0x202 | (before.flags & all_arithmetic_flags);
        call_idle(&before, &after);
        if (memcmp(&before, &after, sizeof before) != 0) return printf("round %d\n", round);
    }
    return 0;
}
