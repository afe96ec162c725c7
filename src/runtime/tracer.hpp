#pragma once

#include "os/errno_guard.hpp"
#include "runtime/for_helpers.hpp"
#include "runtime/libraries.hpp"
#include "runtime/modules.hpp"
#include "runtime/places.hpp"
#include "runtime/retention.hpp"
#include "runtime/session.hpp"
#include "runtime/state_dump.hpp"

namespace furrow::runtime {

/// How long dlclose() waits for threads that are inside a provider's code.
inline constexpr uint64_t unload_timeout = 10 * os::second;

/// Joins the program's events with the sessions. The only instance is reached through a LockedTracer.
class Tracer {
public:
    Places places;
    Modules modules;
    OwnEvents own_events;
    Libraries libraries;
    Retention retention;
    /// Whether the constructor has come to look for sessions.
    bool has_started = false;

    void read_environment() noexcept {
        places.read_environment();
        state_dump_.read_environment();
        retention.read_environment();
    }

    /// Gives the event its type, which has a plan after plan_new_types().
    void adopt(furrow_event& event, const furrow_description& description) noexcept;
    void plan_new_types() noexcept;
    /// After a change in what the process can do, with the same sessions.
    void plan_anew() noexcept;
    /// The same, also without a session.
    void plan_all() noexcept;

    /// Joins the sessions that have started, applies their changes, and leaves those that have ended.
    void follow_sessions() noexcept;
    /// See furrow_adapter_attach().
    void attach(std::string_view folders) noexcept;
    /// Call in a forked child, before follow_sessions().
    void notice_fork() noexcept;

    /// Whether follow_sessions() should be tried again soon, although no session has changed.
    bool has_incomplete_session() const noexcept {
        return was_short_ || std::ranges::any_of(sessions_, &Session::is_incomplete);
    }

    bool has_sessions() const noexcept { return !sessions_.empty(); }

    template <typename Visit>
    void for_each_lane_map(Visit visit) noexcept {
        for (Session* session : sessions_)
            session->for_each_channel([&](Channel& channel) { visit(channel.rings.map()); });
    }

    void notify_sessions(std::string_view message) noexcept;

    /// Frees the plans and sessions that are out of use, once no thread is left in them. Returns false if it
    /// has to be called again. It takes the lock itself, and waits without it.
    static bool reclaim() noexcept;

private:
    void note_shortage() noexcept;
    void join(std::string_view folder, bool may_wait_for_others) noexcept;
    void join_all_in(size_t run_directory) noexcept;
    void plan(std::span<EventType* const> types) noexcept;
    void close_unused_counters() const noexcept;

    EventTypes types_;
    size_t types_planned_ = 0;
    /// The folders of the recorder that has attached, with colons between them.
    Vector<char> attachment_;
    Vector<Session*> sessions_;
    /// Whether a session may have been missed for lack of descriptors or memory.
    bool was_short_ = false;
    StateDump state_dump_;

    Vector<const Plan*> retired_plans_;
    Vector<Session*> retired_sessions_;
    bool is_reclaiming_ = false;
};

/// Holds the runtime's lock, which guards the Tracer and the heap, and keeps errno. An event never takes it,
/// and its holder never calls the dynamic loader.
class LockedTracer {
public:
    LockedTracer() noexcept;
    LockedTracer(const LockedTracer&) = delete;
    LockedTracer& operator=(const LockedTracer&) = delete;
    ~LockedTracer();

    Tracer& operator*() const noexcept;
    Tracer* operator->() const noexcept { return &**this; }

    /// For holding it across a fork.
    static void lock() noexcept;
    static void unlock() noexcept;
    /// Whether the caller has interrupted the runtime, as a signal handler or a fork handler can. It would
    /// then wait for a lock that its own thread holds.
    static bool would_deadlock() noexcept;

private:
    os::ErrnoGuard keep_errno_;
    TracersWork work_;
    int cancel_state_ = 0;
};

}  // namespace furrow::runtime
