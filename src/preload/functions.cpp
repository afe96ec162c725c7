// liblttng-ust-cyg-profile.so: the calls that -finstrument-functions adds, each with its function and caller.

#include "preload/functions.hpp"
#include "preload/event.hpp"

using namespace furrow::preload;

namespace {

constinit Event<Address, Address> entered{"lttng_ust_cyg_profile:func_entry", "addr\0call_site",
                                          function_level};
constinit Event<Address, Address> left{"lttng_ust_cyg_profile:func_exit", "addr\0call_site", function_level};

[[gnu::constructor]] void load() { announce(entered, left); }

}  // namespace

void __cyg_profile_func_enter(void* function, void* call_site) { entered(function, function, call_site); }
void __cyg_profile_func_exit(void* function, void* call_site) { left(function, function, call_site); }
