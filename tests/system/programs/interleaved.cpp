// Coroutines whose scopes overlap on one thread, one that ends on another, and locks and memory of the less
// usual kinds. For the page and the exports.

#include <furrow/trace.h>
#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

#include <coroutine>
#include <cstring>
#include <thread>
#include <vector>

namespace {

pthread_rwlock_t ledger = PTHREAD_RWLOCK_INITIALIZER;
pthread_mutex_t gate = PTHREAD_MUTEX_INITIALIZER;
pthread_cond_t bell = PTHREAD_COND_INITIALIZER;

struct Task {
    struct promise_type {
        Task get_return_object() { return {std::coroutine_handle<promise_type>::from_promise(*this)}; }
        std::suspend_never initial_suspend() { return {}; }
        std::suspend_never final_suspend() noexcept { return {}; }
        void return_void() {}
        void unhandled_exception() {}
    };
    std::coroutine_handle<> handle;
};

Task serve(int id) {
    FURROW_SCOPE("interleaved:request", id);
    co_await std::suspend_always();
}

void overlap() {
    std::vector<Task> tasks;
    for (int id = 0; id < 3; ++id) {
        tasks.push_back(serve(id));
        usleep(2000);
    }
    usleep(30000);
    tasks[0].handle.resume();
    usleep(5000);
    std::thread([&] { tasks[1].handle.resume(); }).join();
    usleep(5000);
    tasks[2].handle.resume();
}

[[gnu::noipa]] void audit() {
    pthread_rwlock_rdlock(&ledger);
    pthread_rwlock_unlock(&ledger);
}

[[gnu::noipa]] void amend() {
    pthread_rwlock_wrlock(&ledger);
    std::thread reader(audit);
    usleep(50000);
    pthread_rwlock_unlock(&ledger);
    reader.join();
}

[[gnu::noipa]] void doze() {
    timespec until{};
    clock_gettime(CLOCK_REALTIME, &until);
    until.tv_nsec += 20'000'000;
    until = {until.tv_sec + until.tv_nsec / 1'000'000'000, until.tv_nsec % 1'000'000'000};
    pthread_mutex_lock(&gate);
    pthread_cond_timedwait(&bell, &gate, &until);
    pthread_mutex_unlock(&gate);
}

[[gnu::noipa]] void make_arena() {
    constexpr size_t size = 32 << 20;
    std::memset(mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), 1, size);
}

}  // namespace

int main() {
    overlap();
    make_arena();
    amend();
    doze();
}
