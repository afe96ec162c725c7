// Scopes whose ends do not come in the reverse order of their begins. Each `job` has the id of the argument
// that started it, and an event `in:done` with that id right before its end.
#include <furrow/trace.h>
#include <ucontext.h>
#include <unistd.h>

#include <coroutine>
#include <cstdio>
#include <cstdlib>
#include <random>
#include <string_view>
#include <thread>
#include <vector>

struct Job {
    struct promise_type {
        Job get_return_object() { return {std::coroutine_handle<promise_type>::from_promise(*this)}; }
        std::suspend_never initial_suspend() { return {}; }
        std::suspend_never final_suspend() noexcept { return {}; }
        void return_void() {}
        void unhandled_exception() {}
    };
    std::coroutine_handle<> handle;
};

Job job(int id) {
    FURROW_SCOPE("in:job", id);
    co_await std::suspend_always{};
    FURROW_EVENT("in:done", id);
}

[[gnu::noinline]] void descend(int id, int depth) {
    FURROW_SCOPE("in:job", id);
    if (depth > 0) descend(id + 1, depth - 1);
    FURROW_EVENT("in:done", id);
}

ucontext_t scheduler, fibers[3];

void fiber(int id) {
    FURROW_SCOPE("in:job", id);
    swapcontext(&fibers[id], &scheduler);
    FURROW_EVENT("in:done", id);
}

/// Apart, since the compiler takes getcontext() for a function that returns twice.
[[gnu::noinline]] void prepare(ucontext_t& context) { getcontext(&context); }

void run_fibers() {
    // On the thread's own stack, so that each looks like a function that the one before has called.
    char stacks[3][1 << 15];
    for (int id = 0; id < 3; ++id) {
        prepare(fibers[id]);
        fibers[id].uc_stack = {stacks[2 - id], 0, sizeof stacks[id]};
        fibers[id].uc_link = &scheduler;
        makecontext(&fibers[id], reinterpret_cast<void (*)()>(fiber), 1, id);
        swapcontext(&scheduler, &fibers[id]);
    }
    swapcontext(&scheduler, &fibers[1]);
    std::thread([] { swapcontext(&scheduler, &fibers[0]); }).join();
    swapcontext(&scheduler, &fibers[2]);
}

void run_at_random(unsigned seed) {
    std::mt19937 random(seed);
    std::vector<Job> open;
    const auto end_one = [&] {
        std::swap(open[random() % open.size()], open.back());
        open.back().handle.resume();
        open.pop_back();
    };
    for (int id = 0; id < 900; id += 3) {
        const auto step = [&] {
            const auto choice = random() % 5;
            if (choice == 0) descend(id, 2);
            if (choice == 1 || choice == 2) open.push_back(job(id));
            if (choice > 2 && !open.empty()) end_one();
        };
        random() % 4 == 0 ? std::thread(step).join() : step();
    }
    while (!open.empty()) end_one();
}

/// Goes on at each line of input, and says when it has.
void follow_input() {
    std::vector<Job> open;
    for (int id = 0, letter = 0; (letter = std::getchar()) != EOF; std::fflush(stdout)) {
        if (letter == 'b') open.push_back(job(id++));
        if (letter == 'e') {
            open.front().handle.resume();
            open.erase(open.begin());
        }
        if (letter == '\n') std::puts("done");
    }
}

int refuse() { throw 1; }

int main(int, char** words) {
    const std::string_view what = words[1];
    if (what == "recursion") descend(0, 20);
    if (what == "input") follow_input();
    if (what == "fibers") run_fibers();
    if (what == "random") run_at_random(static_cast<unsigned>(std::atoi(words[2])));
    if (what != "throw") return 0;
    try {
        FURROW_SCOPE("in:job", (id, refuse()));
    } catch (int) {
    }
}
