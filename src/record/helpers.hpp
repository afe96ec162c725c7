#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "os/directory.hpp"
#include "os/process.hpp"

// The libraries that `furrow record` preloads, to trace programs that have no tracepoints.
namespace furrow::record {

struct Helper {
    /// The option that asks for it.
    std::string_view option;
    std::string_view library;
    /// Under lib/furrow, unless it is on the library path of `furrow env`.
    std::string_view folder;
    std::string_view events;
    /// The warning to print if the helper has recorded no event.
    std::string_view advice = {};
    bool has_addresses = true;
};

inline constexpr std::string_view instrumenting_advice =
    "no function was recorded; compile the code with -finstrument-functions";
inline constexpr Helper function_helper{"--functions", "liblttng-ust-cyg-profile.so.1", "",
                                        "lttng_ust_cyg_profile:*", instrumenting_advice};
inline constexpr Helper fast_function_helper{"--functions=fast", "liblttng-ust-cyg-profile-fast.so.1", "",
                                             "lttng_ust_cyg_profile_fast:*", instrumenting_advice};
/// In place of function_helper wherever there are hooks. It needs hook_helper.
inline constexpr Helper limited_function_helper{"--functions", "libfurrow-limited-functions.so.1", "",
                                                "lttng_ust_cyg_profile:*"};
inline constexpr Helper hook_helper{
    "--call", "libfurrow-hooks.so.1", "", "lttng_ust_cyg_profile:*",
    "no call was recorded; the functions may have been inlined, not called, left out by the limits, or in a "
    "program that is static or was started without Furrow's environment"};
inline constexpr Helper probe_helper{"--probe", hook_helper.library, "", ""};
inline constexpr Helper lock_helper{"--locks", "liblttng-ust-pthread-wrapper.so.1", "",
                                    "lttng_ust_pthread:*"};
inline constexpr Helper memory_helper{"--memory", "liblttng-ust-libc-wrapper.so.1", "", "lttng_ust_libc:*"};
inline constexpr Helper profile_helper{"--profile", "libfurrow-profile.so.1", "", ""};
inline constexpr Helper library_helper{"--libraries", "liblttng-ust-dl.so.1", "", "lttng_ust_dl:*"};
inline constexpr Helper roctx_helper{"--roctx",
                                     "librocprofiler-sdk-roctx.so.1 libroctx64.so.4",
                                     "roctx",
                                     "roctx:*",
                                     "the command made no ROCTx call",
                                     false};

/// Adds LTTng's libraries for .NET, some builds of which call them without linking to them.
std::vector<Helper> with_runtimes_needs(std::vector<Helper> helpers);

/// Adds to a command's environment what loads the helpers, and the stand-ins for LTTng's libraries where
/// LD_LIBRARY_PATH would not. Returns a warning if the program cannot take them.
std::string preload(const std::vector<Helper>& helpers, os::Launch& launch,
                    const os::Directory& run_directory);

/// The advice of the helpers that have no event in the trace.
std::vector<std::string> advise(const std::vector<Helper>& helpers, const std::filesystem::path& trace);

}  // namespace furrow::record
