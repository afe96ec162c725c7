// Tells the runtime when a thread is renamed, so that the procname context follows. It is a part of the fork
// helper, and of the loader's, which goes with all the helpers that record a thread before it can name
// itself.

#include <lttng/ust-fork.h>
#include <pthread.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cstdarg>

#include "preload/next.hpp"
#include "runtime/for_helpers.hpp"

using namespace furrow::preload;

namespace {

using Word = unsigned long;

constinit Next<int(pthread_t, const char*)> next_setname{"pthread_setname_np"};

[[gnu::constructor]] void load() { find_all(next_setname); }

int after_renaming(int result) noexcept {
    if (result == 0 && !furrow_adapter_is_at_work) lttng_ust_context_procname_reset();
    return result;
}

}  // namespace

#pragma GCC visibility push(default)
extern "C" {

int pthread_setname_np(pthread_t thread, const char* name) noexcept {
    return after_renaming(next_setname(thread, name));
}

int prctl(int option, ...) noexcept {
    // As the C library does: the kernel ignores those that the option does not take.
    std::va_list list;
    va_start(list, option);
    const Word words[] = {va_arg(list, Word), va_arg(list, Word), va_arg(list, Word), va_arg(list, Word)};
    va_end(list);
    // Not through dlsym(): the runtime calls this before the helper has started, and in signal handlers.
    const auto result = static_cast<int>(syscall(SYS_prctl, option, words[0], words[1], words[2], words[3]));
    return option == PR_SET_NAME ? after_renaming(result) : result;
}
}
#pragma GCC visibility pop
