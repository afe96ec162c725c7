// Knows nothing of tracing. It sleeps on a condition, is cancelled there, renames its threads, and leaks.
#include <pthread.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <array>
#include <condition_variable>
#include <functional>
#include <mutex>

std::mutex queue_lock;
std::condition_variable has_work;
bool is_asleep = false;
bool was_unwound = false;

extern "C" [[gnu::noinline]] void nap() {
    std::unique_lock lock(queue_lock);
    has_work.wait_for(lock, std::chrono::milliseconds(200), [] { return false; });
}

extern "C" [[gnu::noinline]] void* sleep_for_ever(void*) {
    static pthread_cond_t never = PTHREAD_COND_INITIALIZER;
    struct Witness {
        ~Witness() { was_unwound = true; }
    } witness;
    const std::lock_guard lock(queue_lock);
    pthread_setname_np(pthread_self(), "sleeper");
    is_asleep = true;
    has_work.notify_one();
    for (;;) pthread_cond_wait(&never, queue_lock.native_handle());
}

template <typename Block>
std::mutex* forgetful() {
    static Block* volatile block;
    block = new Block;
    return block != nullptr ? &queue_lock : nullptr;
}

int main() {
    std::function<std::mutex*()>{forgetful<std::array<std::array<std::array<char, 16>, 16>, 16>>}();
    nap();
    pthread_t sleeper{};
    {
        std::unique_lock lock(queue_lock);
        pthread_create(&sleeper, nullptr, sleep_for_ever, nullptr);
        has_work.wait(lock, [] { return is_asleep; });
    }
    pthread_cancel(sleeper);
    pthread_join(sleeper, nullptr);
    for (int count = 0; count < 100; ++count) const std::lock_guard lock(queue_lock);
    prctl(PR_SET_NAME, "renamed");
    const std::lock_guard lock(queue_lock);
    return was_unwound ? 0 : 1;
}
