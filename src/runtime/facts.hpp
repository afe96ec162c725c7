#pragma once

#include "runtime/threads.hpp"

// What a thread's constant contexts are. As with LTTng, each is found out once and then remembered.
// All of it is async-signal-safe and keeps errno.
namespace furrow::runtime {

/// Any kind that is constant in a thread, other than its name.
uint64_t number_of(ThreadState& thread, shm::ContextKind kind) noexcept;

/// As long as ThreadFacts::name, with null bytes at the end.
const char* name_of(ThreadState& thread) noexcept;

/// That of the main thread.
void read_process_name(char (&name)[sizeof(ThreadFacts::name)]) noexcept;

/// Finds out all of them while that is still allowed, for the calling thread and for those that come later.
void learn_facts_before_sandbox() noexcept;

/// Makes every thread find them out anew.
void forget_facts() noexcept;

/// Counts those calls. Sequentially consistent: see Contexts::keep_ready().
extern constinit std::atomic<uint32_t> facts_edition;

}  // namespace furrow::runtime
