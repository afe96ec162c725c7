// <lttng/ust-fd.h>.

#include <fcntl.h>
#include <lttng/ust-fd.h>
#include <pthread.h>
#include <unistd.h>

#include <algorithm>
#include <climits>
#include <csignal>

#include "os/mutex.hpp"

namespace furrow::runtime {
namespace {

/// With signals blocked, since a handler may close a descriptor.
constinit os::Mutex tracker_mutex;
constinit thread_local unsigned tracker_depth [[gnu::tls_model("initial-exec")]] = 0;

/// Guarded by the mutex. The descriptors are sorted.
constinit struct {
    int descriptors[256] = {};
    size_t count = 0;
    sigset_t former_signals = {};

    int* begin() noexcept { return descriptors; }
    int* end() noexcept { return descriptors + count; }
} tracked;

class TrackerLock {
public:
    TrackerLock() noexcept { lttng_ust_lock_fd_tracker(); }
    TrackerLock(const TrackerLock&) = delete;
    TrackerLock& operator=(const TrackerLock&) = delete;
    ~TrackerLock() { lttng_ust_unlock_fd_tracker(); }
};

/// The lowest tracked descriptor from `first` on; above all descriptors if there is none. The lock is not
/// held while the program's function closes, since that may block or be cancelled.
int64_t next_tracked(int64_t first) noexcept {
    const TrackerLock lock;
    const int* found = std::lower_bound(tracked.begin(), tracked.end(), first);
    return found == tracked.end() ? INT64_MAX : *found;
}

int refuse_to_close() noexcept {
    errno = EBADF;
    return -1;
}

}  // namespace
}  // namespace furrow::runtime

void lttng_ust_lock_fd_tracker() {
    using namespace furrow::runtime;
    static constinit pthread_once_t once = PTHREAD_ONCE_INIT;
    sigset_t all;
    sigset_t former;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &former);
    if (tracker_depth++ > 0) return;
    // A child that is about to close all descriptors must not find the lock taken.
    pthread_once(&once, [] {
        pthread_atfork(lttng_ust_lock_fd_tracker, lttng_ust_unlock_fd_tracker, lttng_ust_unlock_fd_tracker);
    });
    tracker_mutex.lock();
    tracked.former_signals = former;
}

void lttng_ust_unlock_fd_tracker() {
    using namespace furrow::runtime;
    if (tracker_depth == 0 || --tracker_depth > 0) return;
    const sigset_t former = tracked.former_signals;
    tracker_mutex.unlock();
    pthread_sigmask(SIG_SETMASK, &former, nullptr);
}

int lttng_ust_add_fd_to_tracker(int descriptor) {
    using namespace furrow::runtime;
    const TrackerLock lock;
    if (descriptor < 0 || tracked.count == std::size(tracked.descriptors))
        return descriptor < 0 ? -EBADF : -EMFILE;
    if (descriptor <= STDERR_FILENO) {
        const int moved = fcntl(descriptor, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
        if (moved < 0) return -errno;
        close(std::exchange(descriptor, moved));
    }
    if (int* place = std::lower_bound(tracked.begin(), tracked.end(), descriptor);
        place == tracked.end() || *place != descriptor) {
        std::copy_backward(place, tracked.end(), tracked.end() + 1);
        *place = descriptor;
        ++tracked.count;
    }
    return descriptor;
}

void lttng_ust_delete_fd_from_tracker(int descriptor) {
    using namespace furrow::runtime;
    const TrackerLock lock;
    tracked.count = std::remove(tracked.begin(), tracked.end(), descriptor) - tracked.begin();
}

int lttng_ust_safe_close_fd(int descriptor, int (*close_one)(int)) {
    using namespace furrow::runtime;
    return next_tracked(descriptor) == descriptor ? refuse_to_close() : close_one(descriptor);
}

int lttng_ust_safe_fclose_stream(FILE* stream, int (*close_stream)(FILE*)) {
    using namespace furrow::runtime;
    return next_tracked(fileno(stream)) == fileno(stream) ? refuse_to_close() : close_stream(stream);
}

int lttng_ust_safe_closefrom_fd(int first, int (*close_one)(int)) {
    using namespace furrow::runtime;
    if (first < 0) return refuse_to_close();
    const int64_t end = std::min<int64_t>(sysconf(_SC_OPEN_MAX), INT_MAX);
    for (int64_t descriptor = first; descriptor < end; ++descriptor) {
        for (const int64_t spared = std::min(next_tracked(descriptor), end); descriptor < spared;
             ++descriptor) {
            if (close_one(static_cast<int>(descriptor)) != 0 && errno != EBADF) return -1;
        }
    }
    return 0;
}

int lttng_ust_safe_close_range_fd(unsigned int first, unsigned int last, int flags,
                                  int (*close_all)(unsigned int, unsigned int, int)) {
    using namespace furrow::runtime;
    if (first > last) return close_all(first, last, flags);
    for (int64_t from = first; from <= last;) {
        const int64_t spared = std::min<int64_t>(next_tracked(from), int64_t{last} + 1);
        if (from < spared &&
            close_all(static_cast<unsigned>(from), static_cast<unsigned>(spared - 1), flags) != 0)
            return -1;
        from = spared + 1;
    }
    return 0;
}
