// Usage: turmoil ROUNDS [PLUG_IN]
// Forks, runs itself, starts threads and opens a provider, all while two threads trace, and exits under them.
// Writers 1 and 2 are those threads. Each other writer has the events 0, 1 and 2. With -DPLUG_IN it is the
// provider.
#define LTTNG_UST_TRACEPOINT_CREATE_PROBES
#define LTTNG_UST_TRACEPOINT_DEFINE
#include <dlfcn.h>
#include <pthread.h>
#include <sys/wait.h>

#include <string>
#include <thread>

#include "load_events.h"

namespace {

void emit(long number, int writer) { lttng_ust_tracepoint(load, item, number, writer, "turmoil"); }

// Writes its first event when it is made, and its last when it goes.
struct Life {
    int writer;
    explicit Life(int number) : writer(number) { emit(0, writer); }
    ~Life() { emit(2, writer); }
};

[[maybe_unused]] int next_writer() {
    static int count = 0;
    return ++count + 1000;
}

}  // namespace

#ifdef PLUG_IN
static const Life of_library(std::atoi(std::getenv("WRITER")));
extern "C" void call() { emit(1, of_library.writer); }
#else
static const Life of_program(std::getenv("WRITER") != nullptr ? std::atoi(std::getenv("WRITER")) : 3);

static void run_thread(int writer) {
    static pthread_key_t key;
    [[maybe_unused]] static const int made = pthread_key_create(
        &key, [](void* value) { emit(2, static_cast<int>(reinterpret_cast<long>(value))); });
    thread_local const Life of_thread(writer);
    emit(1, writer);
    emit(0, -writer);
    emit(1, -writer);
    pthread_setspecific(key, reinterpret_cast<void*>(-long{writer}));
}

static void expect_success(pid_t child) {
    int status = 0;
    if (waitpid(child, &status, 0) != child || status != 0) std::abort();
}

int main(int count, char** words) {
    emit(1, of_program.writer);
    if (count < 2) return 0;
    // Set before there are threads, and then changed in place.
    static char variable[32] = "WRITER=";
    putenv(variable);
    for (const int writer : {1, 2}) {
        std::thread([writer] {
            for (long number = 0;; ++number) {
                emit(number, writer);
                if (number % 16 == 0) usleep(100);
            }
        }).detach();
    }
    for (int round = 0; round < std::atoi(words[1]); ++round) {
        std::thread thread(run_thread, next_writer());
        thread.join();
        const int writer = next_writer();
        const pid_t child = fork();
        if (child == 0) {
            for (const long number : {0, 1, 2}) emit(number, writer);
            _exit(0);
        }
        std::snprintf(variable, sizeof variable, "WRITER=%d", next_writer());
        const pid_t other = round % 2 == 0 ? fork() : vfork();
        if (other == 0) {
            execl(words[0], words[0], nullptr);
            _exit(127);
        }
        if (count > 2) {
            std::snprintf(variable, sizeof variable, "WRITER=%d", next_writer());
            void* library = dlopen(words[2], RTLD_NOW);
            reinterpret_cast<void (*)()>(dlsym(library, "call"))();
            dlclose(library);
        }
        expect_success(child);
        expect_success(other);
    }
}
#endif
