// liblttng-ust-cyg-profile-fast.so: the same in fewer bytes, for traces that lose no event.

#include "preload/event.hpp"
#include "preload/functions.hpp"

using namespace furrow::preload;

namespace {

constinit Event<Address> entered{"lttng_ust_cyg_profile_fast:func_entry", "addr", function_level};
constinit Event<> left{"lttng_ust_cyg_profile_fast:func_exit", "", function_level};

[[gnu::constructor]] void load() { announce(entered, left); }

}  // namespace

void __cyg_profile_func_enter(void* function, void* /*call_site*/) { entered(function, function); }
void __cyg_profile_func_exit(void* function, void* /*call_site*/) { left(function); }
