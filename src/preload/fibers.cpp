// A part of both function helpers: swapcontext(), after which a thread's calls are those of another stack.

#include <ucontext.h>

#include "os/errno_guard.hpp"
#include "preload/event.hpp"
#include "preload/functions.hpp"
#include "preload/next.hpp"

using namespace furrow::preload;

namespace {

constinit Event<Address> suspended{"furrow_calls:suspend", "stack", function_level};
constinit Event<Address> resumed{"furrow_calls:resume", "stack", function_level};

constinit Next<int(ucontext_t*, const ucontext_t*)> next_swapcontext{"swapcontext"};
constinit Next<void(void*, void*)> next_enter{"__cyg_profile_func_enter"};
constinit Next<void(void*, void*)> next_exit{"__cyg_profile_func_exit"};

[[gnu::constructor]] void load_fibers() {
    const furrow::runtime::TracersWork work;
    const furrow::os::ErrnoGuard keep_errno;
    find_all(next_swapcontext);
    take_over({next_enter.takeover(), next_exit.takeover()});
    announce(suspended, resumed);
}

}  // namespace

// The call returns whichever way its stack is resumed, even by the end of a function that makecontext()
// began.
extern "C" FURROW_VISIBLE int swapcontext(ucontext_t* from, const ucontext_t* to) noexcept {
    const void* stack = __builtin_frame_address(0);
    suspended(__builtin_return_address(0), stack);
    const int result = next_swapcontext(from, to);
    resumed(__builtin_return_address(0), stack);
    return result;
}
