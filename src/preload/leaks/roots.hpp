#pragma once

#include "preload/leaks/reachability.hpp"
#include "preload/leaks/stopped_threads.hpp"
#include "preload/stacks/call_stack.hpp"

// Where the search for reachable blocks starts: all memory that the process has written, but for the heap,
// the tracer's, and the parts of stacks that are no longer in use.
namespace furrow::preload {

/// What the thread that calls exit() still holds.
struct ExitingThread {
    /// `start` is a frame of the runtime's exit handler.
    explicit ExitingThread(Frame start) noexcept;

    /// The frames below this are exit()'s own. They lie where the program's last calls were, whose variables
    /// show through.
    uint64_t stack_start;
    /// What the program had in its registers, among other words.
    uint64_t registers[64]{};
};

/// Notes whose the variables of each library are. `allocator` is an address in the library that has malloc().
/// It is for the start of the process, when the libraries that matter are loaded already: it takes a lock of
/// the loader's, which in a forked child may be held for good.
void note_owners_of_libraries(const void* allocator) noexcept;

void add_roots(const ExitingThread& own, const StoppedThreads& others, ProcessMemory& memory,
               Reachability& search) noexcept;

/// The address from which the calling thread's variables are found.
inline uint64_t own_thread_pointer() noexcept {
    uint64_t pointer = 0;
#if defined(__x86_64__)
    asm("mov %%fs:0, %0" : "=r"(pointer));
#else
    asm("mrs %0, tpidr_el0" : "=r"(pointer));
#endif
    return pointer;
}

}  // namespace furrow::preload
