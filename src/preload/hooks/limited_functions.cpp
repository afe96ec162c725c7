// libfurrow-limited-functions.so: the calls that -finstrument-functions adds, under the limits of the hooks.

#include "os/errno_guard.hpp"
#include "preload/functions.hpp"
#include "preload/hooks/open_calls.hpp"
#include "preload/next.hpp"

using namespace furrow::preload;

namespace {

constinit Next<void(void*, void*)> next_enter{"__cyg_profile_func_enter"};
constinit Next<void(void*, void*)> next_exit{"__cyg_profile_func_exit"};

[[gnu::constructor]] void load() {
    const furrow::runtime::TracersWork work;
    const furrow::os::ErrnoGuard keep_errno;
    take_over({next_enter.takeover(), next_exit.takeover()});
}

uint64_t number_of(const void* address) noexcept { return reinterpret_cast<uintptr_t>(address); }

}  // namespace

void __cyg_profile_func_enter(void* function, void* call_site) {
    furrow_hooks_enter(number_of(function), number_of(call_site), number_of(__builtin_dwarf_cfa()),
                       number_of(__builtin_return_address(0)));
}

void __cyg_profile_func_exit(void* function, void* /*call_site*/) { furrow_hooks_leave(number_of(function)); }
