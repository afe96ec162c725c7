#pragma once

#include <furrow/detail/abi.h>

#include "shm/hooks.hpp"

// The x86-64 side of a hook. A hook may come between any two instructions, so it changes no register and no
// flag. Even at a function's entry it must not: a compiler that sees the callee keeps values in the registers
// that it does not use.
namespace furrow::preload::hooks {

using namespace shm::hooks;

/// The program's registers at a site. The assembly knows the offsets.
struct Registers {
    uint64_t general[16];
    uint64_t flags;
    uint64_t place;
    uint64_t spilled_vectors[4];

    uint64_t stack() const noexcept { return general[Operand::stack_pointer]; }
};

/// As XSAVE stores it.
struct VectorState {
    unsigned char x87[160];
    uint64_t xmm[16][2];
};

/// Returns false if the processor lacks XSAVE.
bool prepare_machine() noexcept;

/// Takes the shortcut for an event of two words, and returns whether that has committed it. It changes only
/// registers that furrow_hook() saves.
bool append_pair(const furrow_event* event, uint64_t first, uint64_t second) noexcept;

}  // namespace furrow::preload::hooks

extern "C" {
/// What trampolines call. It saves the general registers, and calls furrow_handle_hook().
FURROW_HIDDEN void furrow_hook();
FURROW_HIDDEN void furrow_handle_hook(const furrow::preload::hooks::Registers* registers,
                                      const furrow::shm::hooks::Site* site) noexcept;
/// Saves all other registers around `work`, which may then call ordinary code.
FURROW_HIDDEN void furrow_with_vectors_saved(void (*work)(const void* context,
                                                          const furrow::preload::hooks::VectorState* vectors),
                                             const void* context) noexcept;
}
