#include "runtime/listener.hpp"

#include <fcntl.h>
#include <linux/close_range.h>
#include <pthread.h>
#include <sys/prctl.h>

#include <csignal>

#include "runtime/debug.hpp"
#include "runtime/permanent.hpp"
#include "runtime/tracer.hpp"
#include "shm/doorbell.hpp"

extern "C" [[gnu::weak]] void __tsan_init();

namespace furrow::runtime {
namespace {

/// How soon a doorbell that was deleted is made again.
constexpr uint64_t inspection_interval = 10 * os::second;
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

/// Changed under the runtime's lock, by the thread or while there is none.
struct Listener {
    Bell bells[Places::most_run_directories];
    pthread_t thread{};
    bool is_running = false;
    /// Valgrind prints a warning for each system call that it does not know.
    bool is_under_valgrind = false;
    bool keeps_standard_error = false;
    /// Has a value in the main thread, so that its destructor tells when that leaves by pthread_exit().
    pthread_key_t main_thread_key = 0;
    bool has_key = false;
    bool main_thread_has_left = false;
    /// Sequentially consistent; it is far from any event's path.
    std::atomic<bool> must_end{false};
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
    Ring rings[Places::most_run_directories];
    bool has_rung = is_starting || tracer.has_incomplete_session();
    for (size_t number = 0; number < std::size(rings); ++number) {
        const Ring& ring = rings[number] = look_at_bell(tracer.places, number);
        const Bell& bell = listener->bells[number];
        has_rung = has_rung || ring.generation != bell.generation || ring.inode != bell.inode;
    }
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
    if (is_starting) tracer.follow_sessions();
}

void wait_for_a_ring(uint64_t patience) noexcept {
    os::FutexWait waits[Places::most_run_directories];
    size_t count = 0;
    for (const Bell& bell : listener->bells) {
        if (bell.acknowledgement && !bell.is_out_of_reach)
            waits[count++] = {bell.generation, shm::futex_of(bell.acknowledgement)};
    }
    const Bell& own = listener->bells[0];
    if (!own.acknowledgement || own.is_out_of_reach || LockedTracer()->has_incomplete_session())
        patience = std::min(patience, os::second);
    if (count == 0) return os::sleep_for(patience);
    if (count > 1 && !listener->is_under_valgrind && os::futex_wait_any(waits, count, patience)) return;
    os::futex_wait(waits[0].word, static_cast<uint32_t>(waits[0].expected),
                   count > 1 ? std::min(patience, polling_interval) : patience);
}

/// With a table of its own, the thread takes no descriptor number from under the program, and loses none to
/// it. Where that is refused it shares the program's, and keeps nothing there while it waits.
/// ThreadSanitizer would mistake equal numbers for equal files.
void leave_programs_descriptors() noexcept {
    constexpr long close_range = 436;  // which older headers lack
    if (listener->is_under_valgrind || listener->keeps_standard_error || __tsan_init != nullptr) return;
    syscall(close_range, 0U, ~0U, CLOSE_RANGE_UNSHARE);
}

/// A main thread that has left is still counted.
bool is_last_thread() noexcept {
    struct stat tasks {};
    constexpr nlink_t own_links = 2;
    return stat("/proc/self/task", &tasks) != 0 || tasks.st_nlink <= own_links + 2;
}

void* listen(void* /*nothing*/) noexcept {
    const TracersWork work;
    const bool watches_others = listener->main_thread_has_left;
    prctl(PR_SET_NAME, "furrow-listener");
    if (!watches_others) leave_programs_descriptors();
    while (!listener->must_end.load() && !(watches_others && is_last_thread())) {
        wait_for_a_ring(Tracer::reclaim() && !watches_others ? inspection_interval : polling_interval);
        catch_up(*LockedTracer(), false);
    }
    return nullptr;
}

void start_thread() noexcept {
    const TracersWork work;
    sigset_t all_signals;
    sigset_t own_signals;
    sigfillset(&all_signals);
    pthread_sigmask(SIG_SETMASK, &all_signals, &own_signals);
    pthread_attr_t small;
    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, stack_size);
    // A large thread-local storage, or the program's exit handlers, need the usual stack.
    listener->is_running = (!listener->main_thread_has_left &&
                            pthread_create(&listener->thread, &small, listen, nullptr) == 0) ||
                           pthread_create(&listener->thread, nullptr, listen, nullptr) == 0;
    pthread_attr_destroy(&small);
    pthread_sigmask(SIG_SETMASK, &own_signals, nullptr);
    if (listener->is_running) return;
    debug("cannot start a thread; sessions that start later will not see this program");
    for (Bell& bell : listener->bells) bell = {};
}

void end_thread() noexcept {
    const TracersWork work;
    listener->must_end.store(true);
    while (pthread_tryjoin_np(listener->thread, nullptr) != 0) {
        {
            const LockedTracer lock;
            wake_listener();
        }
        os::sleep_for(os::millisecond);
    }
    listener->must_end.store(false);
    listener->is_running = false;
}

/// The process now ends with its last thread, which runs the exit handlers. So the listener is replaced by
/// one that shares the program's descriptors, and ends when it is alone.
void on_main_thread_leaving(void* /*value*/) noexcept {
    if (!listener->is_running) return;
    end_thread();
    listener->main_thread_has_left = true;
    start_thread();
}

/// Valgrind would report what libc has allocated for a thread that still runs.
[[gnu::destructor]] void on_process_exit() noexcept {
    if (listener->is_under_valgrind && listener->is_running && !listener->main_thread_has_left) end_thread();
}

}  // namespace

void start_listening(bool can_start_thread) noexcept {
    const TracersWork work;
    {
        const LockedTracer tracer;
        if (!can_start_thread || !tracer->places.allows_thread()) return tracer->follow_sessions();
        catch_up(*tracer, true);
    }
    if (!listener->has_key) {
        const char* preloaded = std::getenv("LD_PRELOAD");
        listener->is_under_valgrind = preloaded != nullptr && std::strstr(preloaded, "vgpreload") != nullptr;
        listener->keeps_standard_error = is_debugging();
        listener->has_key = pthread_key_create(&listener->main_thread_key, on_main_thread_leaving) == 0;
    }
    if (listener->has_key && gettid() == getpid()) pthread_setspecific(listener->main_thread_key, &listener);
    start_thread();
}

void wake_listener() noexcept {
    for (const Bell& bell : listener->bells) {
        if (bell.acknowledgement) os::futex_wake(shm::futex_of(bell.acknowledgement));
    }
}

void forget_listener_after_fork() noexcept {
    for (Bell& bell : listener->bells) bell.acknowledgement.release();
    listener->is_running = listener->main_thread_has_left = false;
    listener->must_end.store(false);
}

}  // namespace furrow::runtime
