#include "session/helpers.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "ctf/reader/cursor.hpp"
#include "os/error.hpp"
#include "os/executable.hpp"
#include "os/host.hpp"

namespace furrow::session {
namespace {

/// Such as jemalloc, tcmalloc, mimalloc or a sanitizer. The helper itself warns of one that this misses.
bool has_other_allocator(const os::Executable& executable) {
    const auto is_allocator = [](const std::string& name) {
        return name.find("malloc") != std::string::npos || name.find("san.so") != std::string::npos;
    };
    return is_allocator(os::environment("LD_PRELOAD")) ||
           std::ranges::any_of(executable.libraries, is_allocator);
}

/// Ours, by their paths, for those of LTTng's that the program's DT_RPATH leads to. conda's programs have
/// one.
std::string libraries_against_rpath(const os::Executable& executable) {
    const std::filesystem::path own = os::installation_prefix() / "lib/furrow/lttng/lib";
    std::string paths;
    for (const char* name : {"liblttng-ust.so.1", "liblttng-ust-common.so.1", "liblttng-ust-tracepoint.so.1",
                             "liblttng-ust.so.0", "liblttng-ust-tracepoint.so.0"}) {
        const auto has_other = [&](const std::filesystem::path& folder) {
            std::error_code error;
            return exists(folder / name, error) && !equivalent(folder / name, own / name, error);
        };
        if (std::ranges::any_of(executable.first_folders, has_other)) paths += (own / name).string() + " ";
    }
    return paths;
}

}  // namespace

std::vector<Helper> with_runtimes_needs(std::vector<Helper> helpers) {
    if (os::environment("DOTNET_LTTng") == "1" || os::environment("COMPlus_LTTng") == "1")
        helpers.push_back(
            {"DOTNET_LTTng", "liblttng-ust.so.0 liblttng-ust-tracepoint.so.0", "", "", "", false});
    return helpers;
}

std::string preload(const std::vector<Helper>& helpers, const std::filesystem::path& program,
                    std::map<std::string, std::string>& environment) {
    const os::Executable executable = os::inspect_executable(program);
    const std::string stand_ins = executable.changes_identity ? "" : libraries_against_rpath(executable);
    if (helpers.empty() && stand_ins.empty()) return "";
    const auto warning = [&](const char* why) {
        return fmt::format("{} has no effect on {}, which {}", helpers[0].option, executable.path.string(),
                           why);
    };
    // The loader would only complain.
    if (executable.is_32_bit) return warning("is a 32-bit program");
    if (executable.changes_identity) return warning("is set-uid or set-gid, or has capabilities");

    std::string libraries;
    // Without it, addresses in a plug-in would mean nothing.
    if (std::ranges::any_of(helpers, &Helper::has_addresses))
        libraries.append(library_helper.library).append(" ");
    for (const Helper& helper : helpers) {
        if (helper.option == memory_helper.option && has_other_allocator(executable))
            libraries += "libfurrow-new-wrapper.so.1 ";
        if (helper.option != library_helper.option) libraries.append(helper.library).append(" ");
        if (!helper.folder.empty())
            environment["LD_LIBRARY_PATH"].insert(
                0, (os::installation_prefix() / "lib/furrow" / helper.folder).string() + ":");
    }
    // LD_PRELOAD cannot hold a path with a space, which is why the helpers go by name.
    const bool is_hidden =
        !stand_ins.empty() && os::installation_prefix().string().find(' ') != std::string::npos;
    environment["LD_PRELOAD"] = (is_hidden ? "" : stand_ins) + libraries + os::environment("LD_PRELOAD");
    // AddressSanitizer refuses to start behind a preloaded library.
    environment["ASAN_OPTIONS"] = "verify_asan_link_order=0:" + os::environment("ASAN_OPTIONS");
    if (is_hidden)
        return executable.path.string() +
               " has a DT_RPATH that leads to LTTng's libraries; install Furrow under a path without spaces";
    return executable.is_static ? warning("is linked statically; the programs that it starts are traced")
                                : "";
}

std::vector<std::string> advise(const std::vector<Helper>& helpers, const std::filesystem::path& trace) {
    std::vector<std::string> advice;
    for (const Helper& helper : helpers) {
        if (helper.advice.empty()) continue;
        try {
            ctf::Catalog catalog({trace}, [](const ctf::Notice& /*notice*/) {});
            if (ctf::Cursor(catalog, {.patterns = {std::string(helper.events)}}).next() == nullptr)
                advice.emplace_back(helper.advice);
        } catch (const Error&) {
            // The summary says why there is no trace.
        }
    }
    return advice;
}

}  // namespace furrow::session
