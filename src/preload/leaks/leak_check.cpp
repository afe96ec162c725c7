#include "preload/leaks/leak_check.hpp"

#include <linux/futex.h>

#include <climits>
#include <csignal>
#include <optional>

#include "os/clock.hpp"
#include "os/valgrind.hpp"
#include "preload/event.hpp"
#include "preload/leaks/process_status.hpp"
#include "preload/leaks/roots.hpp"

extern "C" {
/// Each sanitizer that has an allocator defines it.
[[gnu::weak]] size_t __sanitizer_get_current_allocated_bytes();
}

namespace furrow::preload {
namespace {

using shm::CheckObstacle;

/// The blocks that are older than this event, and get no `unreachable`, are reachable.
constinit Event<> check_began{"furrow_memory:leak_check", ""};
constinit Event<Address, uint8_t, Address> found_unreachable{"furrow_memory:unreachable",
                                                             "ptr\0verdict\0holder"};
constinit Event<uint8_t, uint64_t, uint32_t> check_ended{"furrow_memory:leak_check_done",
                                                         "obstacle\0unreachable\0running_threads"};

/// Whether the process has inherited a seccomp filter that may punish the calls that stop threads.
constinit bool has_unknown_filter = false;

bool is_any_resizing(const StoppedThreads& threads) noexcept {
    // The variable is equally far from each thread's pointer.
    const uint64_t offset = reinterpret_cast<uintptr_t>(&Resizing::is_under_way) - own_thread_pointer();
    bool is_any = false;
    threads.for_each([&](const StoppedThread& thread) {
        const uint64_t flag = thread.thread_pointer + offset;
        is_any = is_any || (furrow_adapter_is_readable(flag & ~uint64_t{7}) &&
                            *reinterpret_cast<const uint8_t*>(flag) == 1);
    });
    return is_any;
}

/// Keeps the program's signal handlers from changing the heap, and its threads out of realloc().
class Quiet {
public:
    Quiet() noexcept {
        const uint64_t all = UINT64_MAX;
        kernel_call(SYS_rt_sigprocmask, SIG_SETMASK, &all, &blocked_, sizeof all);
        Resizing::checking_process.store(static_cast<int>(kernel_call(SYS_getpid)),
                                         std::memory_order_relaxed);
    }
    Quiet(const Quiet&) = delete;
    Quiet& operator=(const Quiet&) = delete;
    ~Quiet() {
        Resizing::checking_process.store(0, std::memory_order_relaxed);
        kernel_call(SYS_futex, &Resizing::checking_process, FUTEX_WAKE_PRIVATE, INT_MAX);
        kernel_call(SYS_rt_sigprocmask, SIG_SETMASK, &blocked_, 0, sizeof blocked_);
    }

private:
    uint64_t blocked_ = 0;
};

/// Too large for a small stack.
struct Check {
    std::optional<ExitingThread> own;
    std::optional<StoppedThreads> others;
    std::optional<ProcessMemory> memory;
    std::optional<Reachability> search;
    size_t running_threads = 0;

    void stop_others(const Status& status) noexcept {
        constexpr int most_attempts = 12;
        for (int attempt = 0;; ++attempt) {
            running_threads = others.emplace(status.threads, status.filters != 0).missed();
            if (!is_any_resizing(*others)) return;
            if (attempt == most_attempts) break;
            others.reset();
            const timespec pause = os::to_timespec(os::millisecond / 4 << attempt);
            const int nobody = 0;
            kernel_call(SYS_futex, &nobody, FUTEX_WAIT_PRIVATE, 0, &pause);
        }
        ++running_threads;
    }

    CheckObstacle run(const Frame& start) noexcept {
        const Status status = read_status();
        if (status.threads == 0) return CheckObstacle::no_proc;
        if (status.threads > 1 && (has_unknown_filter || !sandbox_allows(os::Calls::stopping_threads)))
            return CheckObstacle::sandbox;
        own.emplace(start);
        const Quiet quiet;
        stop_others(status);
        if (memory.emplace(others->missed() == 0)) {
            add_roots(*own, *others, *memory, search.emplace(*memory));
            search->finish();
        }
        // Before any event, which may have to wait for the collector.
        others.reset();
        return !heap_map.is_kept() || *memory ? heap_map.obstacle() : CheckObstacle::no_proc;
    }
};

void check_and_report(const Frame& start) noexcept {
    const auto caller = reinterpret_cast<Address>(start.return_address);
    if (!sandbox_allows(os::Calls::checking_leaks)) heap_map.give_up(CheckObstacle::sandbox);
    if (!heap_map.is_kept()) return check_ended(caller, uint8_t(heap_map.obstacle()), 0, 0);
    const Workspace<Check> space(1);
    if (space.empty()) return check_ended(caller, uint8_t(heap_map.obstacle()), 0, 0);
    Check& check = *new (space.data()) Check;
    check_began(caller);
    const CheckObstacle obstacle = check.run(start);
    uint64_t count = 0;
    if (obstacle == CheckObstacle::none) {
        check.search->for_each_unreachable([&](uint64_t block, shm::Verdict verdict, uint64_t holder) {
            found_unreachable(caller, reinterpret_cast<Address>(block), uint8_t(verdict),
                              reinterpret_cast<Address>(holder));
            ++count;
        });
    }
    check_ended(caller, uint8_t(obstacle), count, static_cast<uint32_t>(check.running_threads));
    check.~Check();
}

}  // namespace

void Resizing::await_check() noexcept {
    if (!sandbox_allows(os::Calls::checking_leaks)) return;
    const long process = kernel_call(SYS_getpid);
    while (checking_process.load(std::memory_order_relaxed) == process)
        kernel_call(SYS_futex, &checking_process, FUTEX_WAIT_PRIVATE, process, 0);
}

void prepare_leak_check(const void* allocator, bool is_first) noexcept {
    announce(check_began, found_unreachable, check_ended);
    if (__sanitizer_get_current_allocated_bytes != nullptr || os::is_under_valgrind())
        heap_map.give_up(CheckObstacle::other_checker);
    // A program that no session wants yet does not pay for the map.
    if (!is_first || !check_began.is_on()) heap_map.give_up(CheckObstacle::late_start);
    if (!sandbox_allows(os::Calls::checking_leaks)) heap_map.give_up(CheckObstacle::sandbox);
    if (!heap_map.is_kept()) return;
    has_unknown_filter = has_inherited_stricter_filter();
    note_owners_of_libraries(allocator);
}

}  // namespace furrow::preload

void furrow_helper_check_leaks() {
    using namespace furrow::preload;
    if (!check_began.is_on() || !has_allocated.load(std::memory_order_relaxed)) return;
    const furrow::runtime::TracersWork work;
    const furrow::os::ErrnoGuard keep_errno;
    check_and_report(callers_frame());
}
