#include "record/helpers.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <sstream>

#include "ctf/reader/cursor.hpp"
#include "os/error.hpp"
#include "os/executable.hpp"
#include "os/host.hpp"
#include "sampler/kernel_events.hpp"
#include "shm/blob.hpp"

namespace furrow::record {
namespace {

namespace fs = std::filesystem;

/// Detects jemalloc, tcmalloc, mimalloc or a sanitizer. The helper itself warns of any that this misses.
bool has_other_allocator(const os::Executable& executable) {
    const auto is_allocator = [](const std::string& name) {
        return name.find("malloc") != std::string::npos || name.find("san.so") != std::string::npos;
    };
    return is_allocator(os::environment("LD_PRELOAD")) ||
           std::ranges::any_of(executable.libraries, is_allocator);
}

constexpr std::string_view lttng_folder = "lttng/lib";
constexpr const char* stand_ins[] = {"liblttng-ust.so.1", "liblttng-ust-common.so.1",
                                     "liblttng-ust-tracepoint.so.1", "liblttng-ust.so.0",
                                     "liblttng-ust-tracepoint.so.0"};

/// Whether the program's DT_RPATH leads to another library of that name than ours. conda's programs have one.
bool has_rpath_to(const os::Executable& executable, const char* library) {
    const fs::path own = os::installation_prefix() / "lib/furrow" / lttng_folder / library;
    return std::ranges::any_of(executable.first_folders, [&](const fs::path& folder) {
        std::error_code error;
        return exists(folder / library, error) && !equivalent(folder / library, own, error);
    });
}

/// Whether the command, or the script that it runs, may put a library path of its own in place of ours.
bool may_replace_library_path(const os::Launch& launch) {
    constexpr size_t longest_script = 1U << 20U;
    const auto mentions_it = [](const std::string& text) {
        return text.find("LD_LIBRARY_PATH=") != std::string::npos;
    };
    const auto is_such_script = [&](const fs::path& path) {
        std::error_code error;
        if (!fs::is_regular_file(path, error) || fs::file_size(path, error) > longest_script ||
            access(path.c_str(), R_OK) != 0)
            return false;
        const std::string text = os::read_file(path);
        return text.find('\0') == std::string::npos && mentions_it(text);
    };
    // The second is for `sh start.sh`.
    return is_such_script(launch.program) ||
           (launch.arguments.size() > 1 && is_such_script(launch.arguments[1])) ||
           std::ranges::any_of(launch.arguments, mentions_it);
}

/// Libraries are preloaded by their paths, since the command may change LD_LIBRARY_PATH. LD_PRELOAD cannot
/// hold a space, so an installation that has one in its path is reached through a link. Empty if that has one
/// too.
fs::path preloadable_prefix(const os::Directory& run_directory) {
    const auto has_space = [](const fs::path& path) { return path.string().find(' ') != std::string::npos; };
    fs::path prefix = os::installation_prefix();
    if (!has_space(prefix)) return prefix;
    // The link is never removed, since programs may outlive the recording.
    const fs::path link =
        run_directory.path() / fmt::format("installation-{:x}", shm::checksum(prefix.string()));
    std::error_code error;
    if (!has_space(link)) fs::create_directory_symlink(prefix, link, error);
    return !has_space(link) && fs::equivalent(link, prefix, error) ? link : fs::path();
}

}  // namespace

std::vector<Helper> with_runtimes_needs(std::vector<Helper> helpers) {
    if (os::environment("DOTNET_LTTng") == "1" || os::environment("COMPlus_LTTng") == "1")
        helpers.push_back(
            {"DOTNET_LTTng", "liblttng-ust.so.0 liblttng-ust-tracepoint.so.0", "", "", "", false});
    return helpers;
}

std::string preload(const std::vector<Helper>& helpers, os::Launch& launch,
                    const os::Directory& run_directory) {
    const os::Executable executable = os::inspect_command(launch.program, launch.arguments);
    const auto warning = [&](const char* why) {
        if (helpers.empty()) return std::string();
        const bool has_samples = helpers[0].option == profile_helper.option && !executable.changes_identity &&
                                 sampler::perf_refusal() == 0;
        return fmt::format("{} {} {}, which {}", helpers[0].option,
                           has_samples ? "names only the longer waits of" : "has no effect on",
                           executable.path.string(), why);
    };
    // The loader would only complain.
    if (executable.is_32_bit) return warning("is a 32-bit program");
    if (executable.changes_identity) return warning("is set-uid or set-gid, or has capabilities");

    const fs::path prefix = preloadable_prefix(run_directory);
    std::string libraries;
    const auto add = [&](std::string_view names, std::string_view folder = lttng_folder) {
        std::istringstream list{std::string(names)};
        for (std::string name; list >> name;)
            libraries += (prefix.empty() ? name : (prefix / "lib/furrow" / folder / name).string()) + " ";
    };
    const bool may_lose_path = may_replace_library_path(launch);
    bool is_hidden_by_rpath = false;
    for (const char* name : stand_ins) {
        const bool has_rpath = has_rpath_to(executable, name);
        is_hidden_by_rpath = is_hidden_by_rpath || (has_rpath && prefix.empty());
        if ((has_rpath || may_lose_path) && !prefix.empty()) add(name);
    }
    // Without the library helper, addresses in a plug-in could not be resolved.
    if (std::ranges::any_of(helpers, &Helper::has_addresses)) add(library_helper.library);
    for (const Helper& helper : helpers) {
        if (helper.option == memory_helper.option && has_other_allocator(executable))
            add("libfurrow-new-wrapper.so.1");
        if (helper.option != library_helper.option)
            add(helper.library, helper.folder.empty() ? lttng_folder : helper.folder);
        if (!helper.folder.empty())
            launch.environment["LD_LIBRARY_PATH"].insert(
                0, (os::installation_prefix() / "lib/furrow" / helper.folder).string() + ":");
    }
    if (!libraries.empty()) {
        launch.environment["LD_PRELOAD"] = libraries + os::environment("LD_PRELOAD");
        // AddressSanitizer refuses to start behind a preloaded library.
        launch.environment["ASAN_OPTIONS"] = "verify_asan_link_order=0:" + os::environment("ASAN_OPTIONS");
    }
    if (is_hidden_by_rpath)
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
            ctf::Selection selection{.patterns = {std::string(helper.events)}};
            // With a least duration, a call that has not ended has only one of these.
            if (helper.events == hook_helper.events)
                selection.patterns.insert(selection.patterns.end(),
                                          {"furrow_calls:late_entry", "furrow_calls:running"});
            if (ctf::Cursor(catalog, selection).next() == nullptr) advice.emplace_back(helper.advice);
        } catch (const Error&) {
            // The summary says why there is no trace.
        }
    }
    return advice;
}

}  // namespace furrow::record
