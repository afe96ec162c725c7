#include "runtime/listener.hpp"
#include "os/valgrind.hpp"

#include <fcntl.h>
#include <linux/capability.h>
#include <pthread.h>
#include <sys/prctl.h>

#include <csignal>
#include <mutex>

#include "os/mutex.hpp"
#include "os/newer_names.hpp"
#include "os/threads.hpp"
#include "runtime/debug.hpp"
#include "runtime/permanent.hpp"
#include "runtime/tracer.hpp"
#include "shm/doorbell.hpp"

extern "C" [[gnu::weak]] void __tsan_init();

namespace furrow::runtime {
namespace {

/// How soon the thread notices a ring that has not reached its own doorbell, or a call that it has missed.
constexpr uint64_t idle_interval = 10 * os::second;
/// For whatever cannot be waited for.
constexpr uint64_t polling_interval = 250 * os::millisecond;
constexpr size_t stack_size = 256U << 10U;

struct Bell {
    os::Mapping acknowledgement;
    uint32_t generation = 0;
    ino_t inode = 0;
    /// As after chroot(). The acknowledgement stays, so that commands name the program as one that is behind.
    bool is_out_of_reach = false;
};

struct Listener {
    /// Changed under the runtime's lock, by the thread or while there is none.
    Bell bells[Places::max_run_directories];
    /// The real user for whom the sessions were last looked at.
    std::atomic<uid_t> user{0};

    /// Guards the members up to `must_end`. It is taken before the runtime's lock.
    os::Mutex mutex;
    /// The process that these members describe, which is not the caller's in a child of vfork() or clone().
    std::atomic<pid_t> process{0};
    std::atomic<bool> is_wanted{false};
    /// The environment and the state of libc allow a thread.
    bool is_allowed = false;
    /// The thread has been started and not ended for good, though a pause may have ended it for now.
    bool is_on_duty = false;
    unsigned pauses = 0;
    pthread_t thread{};
    bool is_running = false;
    std::atomic<pid_t> thread_id{0};
    bool keeps_standard_error = false;
    /// Has a value in the main thread, so that its destructor tells when that leaves by pthread_exit().
    pthread_key_t main_thread_key = 0;
    bool has_key = false;
    std::atomic<bool> main_thread_has_left{false};
    /// Sequentially consistent, like the other atomics: all are far from any event's path.
    std::atomic<bool> must_end{false};
    /// The thread clears it when it has looked at the sessions.
    std::atomic<bool> must_look{false};
};
constinit Permanent<Listener> listener;

struct Ring {
    os::Descriptor file;
    uint32_t generation = 0;
    ino_t inode = 0;
};

Ring look_at_bell(const Places& places, size_t number) noexcept {
    shm::RunPath path;
    const os::Descriptor folder = places.open_run_directory(number, path, true);
    if (!folder) return {};
    for (bool may_make = number == 0;; may_make = false) {
        os::Descriptor file = shm::open_doorbell(folder.get(), O_RDONLY);
        const std::optional<uint32_t> generation = file ? shm::generation_of(file.get()) : std::nullopt;
        struct stat status {};
        if (generation && fstat(file.get(), &status) == 0)
            return {std::move(file), *generation, status.st_ino};
        if (!may_make || !shm::make_doorbell(folder.get())) return {};
    }
}

/// A running program acknowledges what it has applied. One that is starting takes its lock first: a command
/// then either waits for it, or has made its change before the program looks.
void catch_up(Tracer& tracer, bool is_starting) noexcept {
    Ring rings[Places::max_run_directories];
    bool has_rung = is_starting || tracer.has_incomplete_session();
    for (size_t number = 0; number < std::size(rings); ++number) {
        const Ring& ring = rings[number] = look_at_bell(tracer.places, number);
        const Bell& bell = listener->bells[number];
        has_rung = has_rung || ring.generation != bell.generation || ring.inode != bell.inode;
    }
    listener->user = getuid();
    if (!has_rung) return;
    if (!is_starting) tracer.follow_sessions();
    for (size_t number = 0; number < std::size(rings); ++number) {
        const Ring& ring = rings[number];
        Bell& bell = listener->bells[number];
        bell.is_out_of_reach = !ring.file && bell.acknowledgement &&
                               std::ranges::find(rings, bell.inode, &Ring::inode) == std::end(rings);
        if (bell.is_out_of_reach) continue;
        bell = {ring.file ? shm::acknowledge(ring.file.get(), ring.generation) : os::Mapping(),
                ring.generation, ring.inode};
    }
    for (Ring& ring : rings) ring.file = {};
    if (is_starting) tracer.follow_sessions();
}

/// Root's commands ring the users' doorbells too, so the first one that is in reach serves for all.
const Bell* bell_to_wait_at() noexcept {
    const Bell* bell = std::ranges::find_if(
        listener->bells, [](const Bell& each) { return each.acknowledgement && !each.is_out_of_reach; });
    return bell != std::end(listener->bells) ? bell : nullptr;
}

/// What the thread sleeps on while it has no doorbell.
constinit uint32_t no_bell = 0;

enum class Wake { idle, rung, refused };

/// Makes no system call but futex.
Wake wait_for_a_ring(uint64_t timeout) noexcept {
    const Bell* bell = bell_to_wait_at();
    const int error = bell != nullptr
                          ? os::futex_wait(shm::futex_of(bell->acknowledgement), bell->generation, timeout)
                          : os::futex_wait(&no_bell, 0, timeout);
    // EFAULT tells of a file that was cut short. EINTR is a command's way to a thread whose doorbell was
    // deleted.
    if (error == EAGAIN || error == EFAULT || error == EINTR) return Wake::rung;
    if (error != 0 && error != ETIMEDOUT) return Wake::refused;
    const auto has_rung = [](const Bell& each) {
        return each.acknowledgement && !each.is_out_of_reach &&
               os::futex_wait(shm::futex_of(each.acknowledgement), each.generation, 0) == EAGAIN;
    };
    return std::ranges::any_of(listener->bells, has_rung) ? Wake::rung : Wake::idle;
}

/// With a table of its own, the thread takes no descriptor number from under the program, and loses none to
/// it. Otherwise it shares the program's, and keeps nothing there while it waits. A seccomp filter may be
/// older than the call, and kill for it. Valgrind warns of a call that it does not know. ThreadSanitizer
/// would mistake equal numbers for equal files.
void leave_programs_descriptors() noexcept {
    // Older headers lack both.
    constexpr long close_range = 436;
    constexpr unsigned unshare_first = 2;
    if (os::is_under_valgrind() || listener->keeps_standard_error || __tsan_init != nullptr ||
        prctl(PR_GET_SECCOMP) != 0)
        return;
    syscall(close_range, 0U, ~0U, unshare_first);
}

/// A main thread that has left is still counted.
bool is_last_thread() noexcept {
    struct stat tasks {};
    constexpr nlink_t own_links = 2;
    return stat("/proc/self/task", &tasks) != 0 || tasks.st_nlink <= own_links + 2;
}

/// `exemptions` are the calls that were allowed when the thread was created.
void* listen(void* exemptions) noexcept {
    const TracersWork work;
    os::exempt_calls = static_cast<uint32_t>(reinterpret_cast<uintptr_t>(exemptions));
    const bool watches_others = listener->main_thread_has_left;
    prctl(PR_SET_NAME, shm::listener_name);
    for (bool shares_descriptors = true; !listener->must_end.load();) {
        if (watches_others && is_last_thread()) break;
        const auto has_work = [] {
            return bell_to_wait_at() != &listener->bells[0] || LockedTracer()->has_incomplete_session();
        };
        const bool is_idle = Tracer::reclaim() && !watches_others;
        const Wake wake = wait_for_a_ring(!is_idle     ? polling_interval
                                          : has_work() ? os::second
                                                       : idle_interval);
        if (wake == Wake::refused || listener->must_end.load()) break;
        const bool must_look = listener->must_look.load();
        if (wake == Wake::idle && !has_work() && !must_look) continue;
        if (std::exchange(shares_descriptors, false) && !watches_others) leave_programs_descriptors();
        catch_up(*LockedTracer(), false);
        if (must_look) listener->must_look.store(false);
    }
    return nullptr;
}

bool sandbox_allows_thread() noexcept {
    return os::may_make(os::Calls::running_thread) && os::may_make(os::Calls::joining_sessions);
}

void start_thread() noexcept {
    const TracersWork work;
    // If there can be no thread, the acknowledgements stay, so that commands name the program.
    listener->is_on_duty = sandbox_allows_thread();
    if (!listener->is_on_duty) return;
    void* exemptions = reinterpret_cast<void*>(uintptr_t{~os::own_forbidden_calls()});
    sigset_t all_signals;
    sigset_t own_signals;
    sigfillset(&all_signals);
    pthread_sigmask(SIG_SETMASK, &all_signals, &own_signals);
    pthread_attr_t small;
    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, stack_size);
    // A large thread-local storage, or the program's exit handlers, need the usual stack.
    listener->is_running = (!listener->main_thread_has_left &&
                            pthread_create(&listener->thread, &small, listen, exemptions) == 0) ||
                           pthread_create(&listener->thread, nullptr, listen, exemptions) == 0;
    pthread_attr_destroy(&small);
    pthread_sigmask(SIG_SETMASK, &own_signals, nullptr);
    if (listener->is_running) {
        listener->thread_id = os::id_of(listener->thread);
        return;
    }
    debug("cannot start a thread; sessions that start later will not see this program");
    listener->is_on_duty = false;
}

/// The thread may be about to sleep, so one call could be missed.
template <typename Test>
void wake_thread_until(Test is_done) noexcept {
    for (uint64_t pause = 10 * os::microsecond; !is_done(); pause = std::min(pause * 2, os::millisecond)) {
        {
            const LockedTracer lock;
            wake_listener();
        }
        os::sleep_for(pause);
    }
}

void end_thread() noexcept {
    const TracersWork work;
    listener->must_end.store(true);
    wake_thread_until([] { return pthread_tryjoin_np(listener->thread, nullptr) == 0; });
    // The kernel counts a thread for a moment after it can be joined, or until a debugger has seen it go.
    const uint64_t deadline = os::monotonic_now() + os::second;
    while (listener->thread_id > 0 && os::may_make(os::Calls::liveness) &&
           kill(listener->thread_id, 0) == 0 && os::monotonic_now() < deadline)
        os::sleep_for(10 * os::microsecond);
    listener->must_end.store(false);
    listener->is_running = false;
}

/// The process now ends with its last thread, which runs the exit handlers. So the listener is replaced by
/// one that shares the program's descriptors, and ends when it is alone.
void on_main_thread_leaving(void* /*value*/) noexcept {
    const ListenerPause pause;
    const std::lock_guard lock(listener->mutex);
    listener->main_thread_has_left = true;
}

/// Valgrind would report what libc has allocated for a thread that still runs.
[[gnu::destructor]] void on_process_exit() noexcept {
    if (!os::is_under_valgrind() || listener->main_thread_has_left || listener->process != getpid()) return;
    const std::lock_guard lock(listener->mutex);
    if (listener->is_running) end_thread();
    listener->is_on_duty = false;
}

/// Under the listener's mutex.
void go_on_duty() noexcept {
    catch_up(*LockedTracer(), true);
    listener->is_on_duty = true;
    if (listener->pauses == 0) start_thread();
}

/// Whether the caller can take the listener's mutex, and it is the listener of the caller's own process.
bool can_reach_listener() noexcept {
    return !LockedTracer::would_deadlock() && listener->process != 0 && os::may_make(os::Calls::ids) &&
           listener->process == getpid();
}

using Capabilities = std::array<uint32_t, sizeof(__user_cap_data_struct) * _LINUX_CAPABILITY_U32S_3 / 4>;

std::optional<Capabilities> capabilities_of(pid_t thread) noexcept {
    __user_cap_header_struct header{_LINUX_CAPABILITY_VERSION_3, thread};
    Capabilities sets{};
    if (!os::may_make(os::Calls::capabilities) || syscall(SYS_capget, &header, sets.data()) != 0)
        return std::nullopt;
    return sets;
}

}  // namespace

void start_listening(bool can_start_thread) noexcept {
    const TracersWork work;
    const std::lock_guard lock(listener->mutex);
    listener->is_allowed =
        can_start_thread && LockedTracer()->places.allows_thread() && sandbox_allows_thread();
    if (listener->is_allowed) {
        if (!listener->has_key) {
            listener->keeps_standard_error = is_debugging();
            listener->has_key = pthread_key_create(&listener->main_thread_key, on_main_thread_leaving) == 0;
        }
        listener->process = getpid();
        if (listener->has_key && os::thread_id() == listener->process)
            pthread_setspecific(listener->main_thread_key, &listener);
    }
    if (OwnEvents::follows_libraries()) listener->is_wanted = true;
    listener->is_allowed && listener->is_wanted ? go_on_duty() : LockedTracer()->follow_sessions();
}

void want_listener() noexcept {
    if (listener->is_wanted || furrow_adapter_is_loading_unasked) return;
    const os::ErrnoGuard keep_errno;
    const TracersWork work;
    const std::lock_guard lock(listener->mutex);
    if (!listener->is_wanted.exchange(true) && listener->is_allowed && sandbox_allows_thread()) go_on_duty();
}

void wake_listener() noexcept {
    const Bell* bell = bell_to_wait_at();
    os::futex_wake(bell != nullptr ? shm::futex_of(bell->acknowledgement) : &no_bell);
}

void forget_listener_after_fork() noexcept {
    for (Bell& bell : listener->bells) bell.acknowledgement.release();
    new (&listener->mutex) os::Mutex;
    listener->process = 0;
    listener->pauses = 0;
    listener->is_running = listener->is_on_duty = listener->main_thread_has_left = false;
    listener->must_end.store(false);
}

bool listener_differs_from_main_thread() noexcept {
    const os::ErrnoGuard keep_errno;
    if (!can_reach_listener() || (os::thread_id() != listener->process && !listener->main_thread_has_left))
        return false;
    const std::optional<Capabilities> own = capabilities_of(0);
    return !own || own != capabilities_of(listener->thread_id);
}

void follow_change_of_user() noexcept {
    const os::ErrnoGuard keep_errno;
    if (!can_reach_listener() || !sandbox_allows_thread() || getuid() == listener->user) return;
    const TracersWork work;
    const std::lock_guard lock(listener->mutex);
    if (!listener->is_running) return;
    listener->must_look.store(true);
    const uint64_t deadline = os::monotonic_now() + os::second;
    wake_thread_until([deadline] { return !listener->must_look.load() || os::monotonic_now() > deadline; });
}

ListenerPause::ListenerPause() noexcept {
    if (!can_reach_listener()) return;
    const os::ErrnoGuard keep_errno;
    const TracersWork work;
    const std::lock_guard lock(listener->mutex);
    // A child in a new PID namespace can have its parent's id, but it never has the listener.
    if (listener->is_running && listener->process == 1 && os::may_make(os::Calls::liveness) &&
        syscall(SYS_tgkill, 1, listener->thread_id.load(), 0) != 0)
        return;
    is_counted_ = true;
    ++listener->pauses;
    if (listener->is_running) end_thread();
}

ListenerPause::~ListenerPause() {
    if (!is_counted_) return;
    const os::ErrnoGuard keep_errno;
    const TracersWork work;
    const std::lock_guard lock(listener->mutex);
    // A fork in between has reset the count.
    if (listener->pauses == 0 || --listener->pauses > 0 || !listener->is_on_duty) return;
    if (sandbox_allows_thread() && getuid() != listener->user) catch_up(*LockedTracer(), false);
    start_thread();
}

}  // namespace furrow::runtime
