// What the runtime does when it is loaded, and when the process forks or changes who it is.

#include <lttng/ust-fork.h>
#include <lttng/ust-thread.h>
#include <pthread.h>

#include <memory>

#include "os/newer_names.hpp"
#include "os/valgrind.hpp"
#include "runtime/debug.hpp"
#include "runtime/facts.hpp"
#include "runtime/listener.hpp"
#include "runtime/plug_ins.hpp"
#include "runtime/process_events.hpp"
#include "runtime/tracer.hpp"
#include "runtime/watched_calls.hpp"

extern "C" {
/// lttng-ust(3) has programs define this weakly, to learn whether the tracer is loaded.
FURROW_VISIBLE __attribute__((weak)) int lttng_ust_loaded;
[[gnu::weak]] void __tsan_init();
[[gnu::weak]] void __lsan_do_leak_check();
}

const furrow::shm::LibraryIdentity furrow_identity{furrow::shm::identity_marker, furrow::shm::layout_version,
                                                   FURROW_VERSION};

namespace furrow::runtime {
namespace {

/// A program may put LTTng's calls around a fork() that runs our handlers too. Only the outer pair counts.
constinit thread_local unsigned fork_depth [[gnu::tls_model("initial-exec")]] = 0;
constinit thread_local bool libc_has_forked [[gnu::tls_model("initial-exec")]] = false;
/// A fork from a signal handler may return into an event, whose plan has to stay.
constinit thread_local bool is_in_event [[gnu::tls_model("initial-exec")]] = false;

/// In the child, LeakSanitizer would warn of a thread that it cannot find there. Null without it.
constinit thread_local ListenerPause* pause_for_fork [[gnu::tls_model("initial-exec")]] = nullptr;
alignas(ListenerPause) constinit thread_local std::byte pause_storage
    [[gnu::tls_model("initial-exec")]][sizeof(ListenerPause)];

void before_fork() noexcept {
    if (fork_depth++ > 0) return;
    libc_has_forked = false;
    // Relaxed: the thread's own store.
    is_in_event = current_thread->reading_since.load(std::memory_order_relaxed) != 0;
    pause_for_fork = __lsan_do_leak_check != nullptr ? new (pause_storage) ListenerPause : nullptr;
    LockedTracer::lock();
}

void after_fork_in_parent() noexcept {
    if (--fork_depth > 0) return;
    LockedTracer::unlock();
    if (pause_for_fork != nullptr) std::destroy_at(pause_for_fork);
}

void after_fork_in_child() noexcept {
    if (--fork_depth > 0) return;
    const os::ErrnoGuard keep_errno;
    os::forget_others_filters();
    forget_threads_after_fork();
    forget_listener_after_fork();
    LockedTracer::unlock();
    LockedTracer()->notice_fork();
    // ThreadSanitizer ends a child that starts a thread.
    start_listening(libc_has_forked && !is_in_event && __tsan_init == nullptr);
    if (!is_in_event) Tracer::reclaim();
}

void after_change_of_identity() noexcept {
    const os::ErrnoGuard keep_errno;
    forget_facts();
}

[[gnu::constructor]] void load_library() noexcept {
    const os::ErrnoGuard keep_errno;
    lttng_ust_loaded = 1;
    if (os::thread_id() == getpid()) os::exempt_calls = UINT32_MAX;
    is_debugging();
    os::is_under_valgrind();
    LockedTracer()->read_environment();
    watch_thread_exits();
    choose_sequences();
    watch_process();
    watch_programs_calls();
    load_plug_ins();
    LockedTracer()->has_started = true;
    pthread_atfork(before_fork, after_fork_in_parent, [] {
        libc_has_forked = true;
        after_fork_in_child();
    });
    start_listening(true);
}

}  // namespace
}  // namespace furrow::runtime

using namespace furrow::runtime;

void lttng_ust_before_fork(sigset_t* saved_signals) {
    sigset_t all_signals;
    sigfillset(&all_signals);
    pthread_sigmask(SIG_SETMASK, &all_signals, saved_signals);
    before_fork();
}

void lttng_ust_after_fork_parent(sigset_t* saved_signals) {
    after_fork_in_parent();
    pthread_sigmask(SIG_SETMASK, saved_signals, nullptr);
}

void lttng_ust_after_fork_child(sigset_t* saved_signals) {
    after_fork_in_child();
    pthread_sigmask(SIG_SETMASK, saved_signals, nullptr);
}

void lttng_ust_after_setns() { after_change_of_identity(); }
void lttng_ust_after_unshare() { after_change_of_identity(); }
void lttng_ust_after_setuid() { after_change_of_identity(); }
void lttng_ust_after_setgid() { after_change_of_identity(); }
void lttng_ust_after_seteuid() { after_change_of_identity(); }
void lttng_ust_after_setegid() { after_change_of_identity(); }
void lttng_ust_after_setreuid() { after_change_of_identity(); }
void lttng_ust_after_setregid() { after_change_of_identity(); }
void lttng_ust_after_setresuid() { after_change_of_identity(); }
void lttng_ust_after_setresgid() { after_change_of_identity(); }
void lttng_ust_context_procname_reset() { after_change_of_identity(); }

void lttng_ust_init_thread() { const EpochGuard adopted; }
