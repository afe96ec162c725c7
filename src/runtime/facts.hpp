#pragma once

#include "runtime/threads.hpp"

// The values of the contexts that are constant in a thread. As with LTTng, each is read once and cached. All
// these functions are async-signal-safe and keep errno.
namespace furrow::runtime {

/// `kind` is any context that is constant in a thread, other than the thread's name.
uint64_t number_of(ThreadState& thread, shm::ContextKind kind) noexcept;

/// The thread's name, padded with null bytes to the size of ThreadFacts::name.
const char* name_of(ThreadState& thread) noexcept;

/// Reads the main thread's name.
void read_process_name(char (&name)[sizeof(ThreadFacts::name)]) noexcept;

/// Reads all the values before a sandbox forbids that, for the calling thread and for later threads.
void learn_facts_before_sandbox() noexcept;

/// Invalidates every thread's cached values.
void forget_facts() noexcept;
/// The same for the calling thread alone, whose state this is.
void forget_own_facts(ThreadState& thread) noexcept;

/// Counts the calls of forget_facts(). Sequentially consistent: see Contexts::keep_ready().
extern constinit std::atomic<uint32_t> facts_edition;

}  // namespace furrow::runtime
