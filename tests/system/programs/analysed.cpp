// Usage: analysed MODE [PLUG-IN]...  Does what the reports must make sense of. Tests find lines by their
// marks.
#include <dlfcn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csetjmp>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <mutex>
#include <vector>

#define CALLED extern "C" __attribute__((noinline))

static void* volatile kept;
static volatile int sink;
static std::jmp_buf landing;
static std::mutex ledger;

namespace shop {

__attribute__((always_inline)) inline void reserve(size_t size) {
    kept = std::malloc(size);  // MARK inner
}

__attribute__((noinline)) void stock(int count) {
    reserve(1001);  // MARK outer
    auto* const numbers = new std::vector<int>();
    numbers->resize(count);  // MARK vector
    kept = numbers;
}

}  // namespace shop

CALLED void leaf() { sink = 1; }
CALLED void jumper() { std::longjmp(landing, 1); }
CALLED void thrower() { throw 1; }

CALLED void middle(void (*next)()) {
    next();
    sink = 2;
}

CALLED int fibonacci(int number) {
    return number < 2 ? number : fibonacci(number - 1) + fibonacci(number - 2);
}

CALLED void escape() {
    for (volatile int round = 0; round < 6; round = round + 1) {
        if (setjmp(landing) == 0) round < 3 ? middle(jumper) : jumper();
    }
    try {
        middle(thrower);
    } catch (int) {
        leaf();
    }
}

CALLED void in_child() { sink = 3; }

CALLED void spawn() {
    if (fork() != 0) return;
    in_child();
    _exit(0);
}

CALLED void guard() {
    const std::lock_guard<std::mutex> lock(ledger);  // MARK lock
    sink = 4;
}

int main(int count, char** words) {
    if (std::strcmp(words[1], "leak") == 0)
        shop::stock(count * 1000 + puts("stdout has a buffer") * 0);  // MARK main
    if (std::strcmp(words[1], "lock") == 0) guard();
    if (std::strcmp(words[1], "calls") == 0) {
        escape();
        sink = fibonacci(count + 8);
        spawn();
        leaf();
        wait(nullptr);
    }
    for (int index = 2; index < count; ++index) {
        void* const plug_in = dlopen(words[index], RTLD_NOW);
        reinterpret_cast<void (*)()>(dlsym(plug_in, "run"))();
        dlclose(plug_in);
    }
    return 0;
}
