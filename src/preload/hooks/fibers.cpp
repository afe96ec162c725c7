// swapcontext(), after which a thread's open calls are those of another stack. They are put aside meanwhile.

#include <ucontext.h>

#include <algorithm>

#include "os/errno_guard.hpp"
#include "preload/event.hpp"
#include "preload/functions.hpp"
#include "preload/hooks/events.hpp"
#include "preload/hooks/open_calls.hpp"
#include "preload/next.hpp"
#include "runtime/adapters.hpp"

using namespace furrow::preload;
using namespace furrow::preload::hooks;

namespace {

constinit Event<Address> suspended{"furrow_calls:suspend", "stack", function_level};
constinit Event<Address> resumed{"furrow_calls:resume", "stack", function_level};
constinit Next<int(ucontext_t*, const ucontext_t*)> next_swapcontext{"swapcontext"};

/// The calls of a stack that is suspended. A few fit on that stack itself.
class SuspendedCalls {
public:
    SuspendedCalls() noexcept {
        const furrow::runtime::TracersWork work;
        const furrow::os::ErrnoGuard keep_errno;
        if (thread_state.epoch != settings.epoch) return;
        write_late_entries();
        const uint32_t depth = std::exchange(thread_state.depth, 0);
        if (depth > std::size(few_))
            calls_ = static_cast<OpenCall*>(furrow_adapter_map(depth * sizeof *calls_));
        if (calls_ != nullptr) std::copy_n(thread_state.calls, count_ = depth, calls_);
    }
    SuspendedCalls(const SuspendedCalls&) = delete;

    /// Perhaps in another thread.
    ~SuspendedCalls() {
        const furrow::runtime::TracersWork work;
        const furrow::os::ErrnoGuard keep_errno;
        thread_state.depth = 0;
        for (uint32_t index = 0; index < count_; ++index) {
            const bool has_room = thread_state.epoch == settings.epoch && index < thread_state.capacity;
            if (!has_room && !make_room()) break;
            calls_[index].held_end = 0;
            thread_state.calls[thread_state.depth++] = calls_[index];
        }
        if (count_ > std::size(few_)) furrow_adapter_unmap(calls_, count_ * sizeof *calls_);
    }

private:
    OpenCall few_[8];
    OpenCall* calls_ = few_;
    uint32_t count_ = 0;
};

}  // namespace

void furrow::preload::hooks::announce_fiber_events() noexcept {
    find_all(next_swapcontext);
    announce(suspended, resumed);
}

extern "C" FURROW_VISIBLE int swapcontext(ucontext_t* from, const ucontext_t* to) noexcept {
    const void* stack = __builtin_frame_address(0);
    const SuspendedCalls calls;
    suspended(__builtin_return_address(0), stack);
    const int result = next_swapcontext(from, to);
    resumed(__builtin_return_address(0), stack);
    return result;
}
