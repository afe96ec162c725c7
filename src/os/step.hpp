#pragma once

/// Names a step of a protocol that other processes can see, so that the fault tests can stop or kill the
/// process there. It is one idle instruction, whose address and name go in a section that is never loaded.
#define FURROW_STEP(name)                      \
    asm volatile(                              \
        "990: nop\n"                           \
        ".pushsection .furrow_steps, \"R?\"\n" \
        ".quad 990b\n"                         \
        ".asciz \"" name                       \
        "\"\n"                                 \
        ".popsection" ::                       \
            : "memory")
