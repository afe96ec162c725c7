#pragma once

#include <cstddef>

// The exports malloc(), free(), calloc() and realloc(). They only ask whether the call is sampled, and then
// jump, so that the next function sees the program as its caller.
namespace furrow::preload {

struct AllocatorFunctions {
    void* (*malloc)(size_t);
    void (*free)(void*);
    void* (*calloc)(size_t, size_t);
    void* (*realloc)(void*, size_t);
};

// Where the calls go that may have to be recorded. At first all do.
#pragma GCC visibility push(hidden)
void* traced_malloc(size_t size) noexcept asm("furrow_traced_malloc");
void traced_free(void* block) noexcept asm("furrow_traced_free");
void* traced_calloc(size_t count, size_t size) noexcept asm("furrow_traced_calloc");
void* traced_realloc(void* former, size_t size) noexcept asm("furrow_traced_realloc");
#pragma GCC visibility pop

/// Sends the calls that are not sampled straight to `allocator`.
void bypass_tracing(const AllocatorFunctions& allocator) noexcept;

/// Sends them to the functions above again. Returns false if a sandbox has come to forbid that.
bool trace_all_calls() noexcept;

}  // namespace furrow::preload
