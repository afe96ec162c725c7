// Knows nothing of tracing. Each argument names something to do. The sizes tell the allocations apart, and
// the functions are what their stacks should show.
#include <alloca.h>
#include <dlfcn.h>
#include <execinfo.h>
#include <fcntl.h>
#include <malloc.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <new>
#include <string_view>
#include <thread>
#include <vector>

#define FRAME extern "C" __attribute__((noinline, noclone))
#define NO_TAIL_CALL() asm volatile("" ::: "memory")

void* volatile kept;

FRAME void inner(size_t size) {
    kept = malloc(size);
    NO_TAIL_CALL();
}

FRAME void outer(size_t size) {
    inner(size);
    NO_TAIL_CALL();
}

FRAME void family() {
    volatile size_t huge = SIZE_MAX / 2;
    void* block = nullptr;
    kept = malloc(7001);
    kept = realloc(kept, 7002);
    kept = reallocarray(kept, 2, 3502);
    if (reallocarray(kept, huge, 4) != nullptr || errno != ENOMEM) _exit(3);
    errno = EDOM;
    free(kept);
    kept = calloc(3, 2335);
    kept = memalign(32, 7006);
    kept = aligned_alloc(64, 7040);
    kept = valloc(7008);
    if (posix_memalign(&block, 128, 7009) != 0 || errno != EDOM) _exit(4);
    kept = block;
    if (posix_memalign(&block, 3, 7010) != EINVAL) _exit(5);
}

FRAME void with_new() {
    kept = new char[7011];
    delete[] static_cast<char*>(kept);
    kept = operator new(7012, std::align_val_t(256));
    operator delete(kept, std::align_val_t(256));
    volatile size_t huge = SIZE_MAX / 2;
    try {
        kept = new char[huge];
    } catch (const std::bad_alloc&) {
        outer(7013);
    }
}

FRAME void realigned(size_t size) {
    alignas(256) volatile char fixed[256] = {};
    kept = alloca(size + fixed[0]);
    outer(size);
    NO_TAIL_CALL();
}

FRAME void large(size_t size) {
    volatile char room[3 << 20];
    room[size] = 0;
    outer(size + room[size]);
    NO_TAIL_CALL();
}

FRAME void handler(int /*signal*/) {
    outer(7103);
    NO_TAIL_CALL();
}

FRAME void interrupted() {
    const stack_t other{mmap(nullptr, 1 << 16, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), 0,
                        1 << 16};
    struct sigaction action {};
    action.sa_handler = handler;
    action.sa_flags = SA_ONSTACK;
    sigaltstack(&other, nullptr);
    sigaction(SIGUSR1, &action, nullptr);
    raise(SIGUSR1);
    NO_TAIL_CALL();
}

FRAME void recursive(int depth) {
    depth == 0 ? outer(7104) : recursive(depth - 1);
    NO_TAIL_CALL();
}

FRAME void coroutine() {
    outer(7105);
    NO_TAIL_CALL();
}

#ifdef __x86_64__
// Its tables put its caller far beyond the stack; the second has none, and rubbish for a frame pointer.
extern "C" void lying(size_t size);
extern "C" void bare(size_t size);
asm(R"(.text
    lying: .cfi_startproc; push %rbp; mov $0x7000, %rbp; .cfi_def_cfa %rbp, 16; call outer; pop %rbp; ret
    .cfi_endproc
    bare: push %rbp; lea 0x80000(%rsp), %rbp; call outer; pop %rbp; ret)");
#endif

FRAME void odd_frames() {
    outer(7100);
    realigned(7101);
    large(7102);
    interrupted();
    recursive(1000);
    static char stack[1 << 16];
    ucontext_t back;
    ucontext_t there;
    getcontext(&there);
    there.uc_stack = {stack, 0, sizeof stack};
    there.uc_link = &back;
    makecontext(&there, coroutine, 0);
    swapcontext(&back, &there);
#ifdef __x86_64__
    lying(7106);
    bare(7107);
#endif
    NO_TAIL_CALL();
}

FRAME void churn() {
    for (int count = 0; count < 20000; ++count) {
        outer(7200);
        free(kept);
    }
}

template <int... numbers>
void from_many_places(std::integer_sequence<int, numbers...> /*all*/) {
    void* volatile own = nullptr;
    ((own = malloc(numbers + 1), free(own)), ...);
}

// The other threads are teaching the unwinder all the while.
void fork_among_threads() {
    std::atomic<bool> is_over = false;
    std::vector<std::thread> threads;
    for (int count = 0; count < 2; ++count) {
        threads.emplace_back([&] {
            for (; !is_over; dlclose(dlopen(nullptr, RTLD_NOW)))
                from_many_places(std::make_integer_sequence<int, 100>());
        });
    }
    for (int count = 0; count < 20; ++count) {
        if (fork() == 0) {
            outer(7300);
            _exit(0);
        }
        wait(nullptr);
    }
    is_over = true;
    for (std::thread& thread : threads) thread.join();
}

void show_surroundings() {
    Dl_info owner{};
    dladdr(dlsym(RTLD_DEFAULT, "backtrace"), &owner);
    std::printf("%d %s\n", open("/dev/null", O_RDONLY), std::strrchr(owner.dli_fname, '/') + 1);
}

int main(int count, char** words) {
    for (const std::string_view word : std::vector<std::string_view>(words + 1, words + count)) {
        if (word == "family") family();
        if (word == "pvalloc") kept = pvalloc(5);
        if (word == "new") with_new();
        if (word == "odd") odd_frames();
        if (word == "churn") churn();
        if (word == "fork") fork_among_threads();
        if (word == "surroundings") show_surroundings();
        if (word == "wait") {
            std::puts("waiting");
            std::fflush(stdout);
            std::getchar();
        }
    }
}
