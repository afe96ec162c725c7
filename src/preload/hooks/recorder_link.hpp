#pragma once

#include "preload/hooks/machine.hpp"

// How the program has the recorder patch what it loads.
namespace furrow::preload::hooks {

/// Starts anew with the recorder of the session in that folder; with null, with none. Returns false if the
/// processor cannot run hooks. It takes the loader's lock.
bool choose_recorder(const char* folder) noexcept;

/// At each call of the loader's function for debuggers. It holds its lock, and has run no new code yet.
void follow_loader() noexcept;

}  // namespace furrow::preload::hooks

/// Carries out a Command.
FURROW_API uint64_t furrow_hooks_run(uint64_t action, uint64_t first, uint64_t second, uint64_t third);
