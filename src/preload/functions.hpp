#pragma once

#include <furrow/detail/abi.h>

// What code built with -finstrument-functions calls. libc has a pair that does nothing.
FURROW_EXTERN FURROW_VISIBLE void __cyg_profile_func_enter(void* function, void* call_site);
FURROW_EXTERN FURROW_VISIBLE void __cyg_profile_func_exit(void* function, void* call_site);

namespace furrow::preload {

inline constexpr int function_level = 12;  // TRACE_DEBUG_FUNCTION

}  // namespace furrow::preload
