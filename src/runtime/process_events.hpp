#pragma once

#include "runtime/event_types.hpp"

// The events by which a trace shows what becomes of a process and its threads. Unless it says otherwise, each
// function keeps errno, takes no lock, and does next to nothing while no session wants its event.
namespace furrow::runtime {

/// Once, when the library is loaded.
void watch_process() noexcept;
/// Under the runtime's lock, once there is a session.
void declare_process_events(EventTypes& types) noexcept;

/// Writes the thread's name where that is news. Call it before an event, if `named_edition` is out of date.
void introduce_thread(ThreadState& thread) noexcept;
/// After the program has renamed a thread. It takes the runtime's lock if it can.
void note_renaming(pid_t thread, const char* name) noexcept;
/// Under the runtime's lock. Keeps the present names for the snapshots and chunks of sessions that are new.
void retain_thread_names() noexcept;

/// The session records this process again, after it had stopped doing so.
void note_resumption(const Session& session) noexcept;

void note_thread_end() noexcept;
/// `signal` is 0 if the child has exited.
void note_child_end(pid_t child, int status, int signal) noexcept;
/// `path` may be null or unreadable, as the call will then fail.
void note_exec(const char* path) noexcept;
void note_failed_exec() noexcept;
/// Before the event that had to wait.
void note_collector_wait(uint64_t nanoseconds) noexcept;

}  // namespace furrow::runtime
