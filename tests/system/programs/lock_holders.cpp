// Has ranges in each of which it is easy to blame the wrong thread. With an argument it deadlocks instead.

#include <furrow/trace.h>
#include <unistd.h>

#include <condition_variable>
#include <mutex>
#include <semaphore>
#include <shared_mutex>
#include <thread>

std::mutex index_lock, log_lock;
std::shared_mutex table_lock;
std::condition_variable work_done;

namespace {

std::counting_semaphore<> ready(0);

/// Returns once `work` has released `ready`.
std::jthread start(const char* name, auto work) {
    std::jthread thread([=] {
        pthread_setname_np(pthread_self(), name);
        work();
    });
    ready.acquire();
    return thread;
}

void hold(unsigned milliseconds) {
    const std::lock_guard lock(index_lock);
    ready.release();
    usleep(milliseconds * 1000);
}

void wait_often() {
    FURROW_SCOPE("wait:often");
    for (int round = 0; round < 6; ++round) {
        const auto other = start(round == 0 ? "once" : "often", [=] { hold(round == 0 ? 60 : 30); });
        const std::lock_guard lock(index_lock);
    }
}

void wait_in_line() {
    const auto first = start("first", [] { hold(120); });
    const auto second = start("second", [] {
        ready.release();
        const std::lock_guard lock(index_lock);
        usleep(50'000);
    });
    usleep(30'000);
    FURROW_SCOPE("wait:in_line");
    const std::lock_guard lock(index_lock);
}

void wait_for_readers() {
    const auto slow = start("slow", [] {
        const std::shared_lock lock(table_lock);
        ready.release();
        usleep(100'000);
    });
    const auto quick = start("quick", [] {
        ready.release();
        for (int round = 0; round < 30; ++round, usleep(1000)) const std::shared_lock lock(table_lock);
    });
    FURROW_SCOPE("wait:readers");
    const std::lock_guard lock(table_lock);
}

void time_out() {
    const auto wait = [](unsigned milliseconds) {
        std::unique_lock lock(log_lock);
        ready.release();
        work_done.wait_for(lock, std::chrono::milliseconds(milliseconds));
    };
    const auto earlier = start("earlier", [=] { wait(1000); });
    const auto waker = start("waker", [] {
        ready.release();
        usleep(30'000);
        work_done.notify_one();
    });
    usleep(5000);
    FURROW_SCOPE("wait:timeout");
    wait(100);
}

void deadlock() {
    std::unique_lock own(log_lock);
    const auto other = start("other", [] {
        const std::lock_guard lock(index_lock);
        ready.release();
        log_lock.lock();
    });
    FURROW_SCOPE("wait:forever");
    index_lock.lock();
}

}  // namespace

int main(int count, char** /*words*/) {
    if (count > 1) {
        alarm(2);
        deadlock();
    }
    wait_often();
    wait_in_line();
    wait_for_readers();
    time_out();
}
