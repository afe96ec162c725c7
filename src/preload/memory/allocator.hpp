#pragma once

#include <furrow/detail/abi.h>

#include "preload/stacks/call_stack.hpp"

/// Has the helper record only a sample of the allocations, one in each `mean_bytes` on average, or with 0 all
/// of them. It forgets which blocks were sampled, so call it while no session records them.
FURROW_API void furrow_memory_set_sampling(uint64_t mean_bytes);

// For the helper that stands in front of an allocator's own operator new.

/// Whether the function is in the library that has the program's malloc().
FURROW_API bool furrow_helper_is_allocators(const void* function);
/// The operators may or may not call malloc() and free(). Each thread remembers its last block, so that none
/// is written twice; this goes before an operator new, and after an operator delete.
FURROW_API void furrow_helper_forget_block(void);
/// After the operator. `alignment` is 0 for the usual one.
FURROW_API void furrow_helper_note_new(const furrow::preload::Frame* caller, size_t alignment, size_t size,
                                       const void* block);
/// Before the operator.
FURROW_API void furrow_helper_note_delete(const void* caller, const void* block);
