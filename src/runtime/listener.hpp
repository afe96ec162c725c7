#pragma once

// The thread that waits at a doorbell, and applies the sessions' changes to a running program.
namespace furrow::runtime {

/// Joins the sessions before it returns, and starts the thread if it is wanted and the environment allows.
/// Call it when the library is loaded, and in a forked child. `can_start_thread` is false where libc is in no
/// state for that.
void start_listening(bool can_start_thread) noexcept;

/// Call at a process's first event type, since one without events needs no thread. The caller must not hold
/// the runtime's lock.
void want_listener() noexcept;

/// In a forked child, which has neither the thread nor its doorbells.
void forget_listener_after_fork() noexcept;

/// Under the runtime's lock.
void wake_listener() noexcept;

/// Whether the caller is the main thread, or that has left, and the listener may have other capabilities.
bool listener_differs_from_main_thread() noexcept;

/// A program that has become another user for good belongs to that user's sessions. Returns when it has
/// joined them. Keeps errno.
void follow_change_of_user() noexcept;

/// While one exists, the process has no thread of Furrow's. The next is started by the thread that ends the
/// last pause, so it has that thread's privileges, namespaces and filters. It does nothing in a child of
/// vfork() or of a raw clone(). Keeps errno.
class ListenerPause {
public:
    ListenerPause() noexcept;
    ListenerPause(const ListenerPause&) = delete;
    ListenerPause& operator=(const ListenerPause&) = delete;
    ~ListenerPause();

private:
    bool is_counted_ = false;
};

}  // namespace furrow::runtime
