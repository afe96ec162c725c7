#include "control/search_paths.hpp"

#include <algorithm>

#include "os/error.hpp"
#include "os/host.hpp"

namespace furrow::control {
namespace {

constexpr const char* python_modules = "lib/python3/dist-packages";

/// A prefix may hold other software, which must not come before what the user or a program has chosen. The
/// folders of LTTng's names hold nothing but Furrow, and links to all that a traced program needs.
enum class Trees { lttng_names_only, both };

SearchPath search_path(const std::string& variable, const std::string& subfolder, Trees trees = Trees::both) {
    const std::filesystem::path prefix = os::installation_prefix();
    if (prefix.string().find(':') != std::string::npos) {
        throw Error("Furrow is installed in " + prefix.string() + ", but search paths cannot hold a colon");
    }
    const auto under = [&](const std::filesystem::path& tree) {
        return subfolder.empty() ? tree : tree / subfolder;
    };
    std::vector<std::string> own{under(prefix / "lib/furrow/lttng")};
    // Tools search these by themselves, last; on some systems pkg-config leaves out the second.
    const bool is_searched = prefix == "/usr" || (prefix == "/usr/local" && variable != "PKG_CONFIG_PATH");
    if (trees == Trees::both && !is_searched) own.push_back(under(prefix));
    SearchPath path{variable, own.size() == 1 ? own[0] : own[0] + ":" + own[1]};
    const std::string former = os::environment(variable.c_str());
    for (size_t start = 0, end = 0; !former.empty() && start <= former.size(); start = end + 1) {
        end = std::min(former.find(':', start), former.size());
        const std::string folder = former.substr(start, end - start);
        if (std::find(own.begin(), own.end(), folder) == own.end()) path.value += ":" + folder;
    }
    return path;
}

}  // namespace

SearchPath library_search_path() { return search_path("LD_LIBRARY_PATH", "lib", Trees::lttng_names_only); }

SearchPath python_search_path() { return search_path("PYTHONPATH", python_modules, Trees::lttng_names_only); }

std::vector<SearchPath> all_search_paths() {
    return {search_path("PATH", "bin"), search_path("LD_LIBRARY_PATH", "lib"),
            search_path("PKG_CONFIG_PATH", "lib/pkgconfig"), search_path("CMAKE_PREFIX_PATH", ""),
            search_path("PYTHONPATH", python_modules),
            // For a plain `cc program.c -lfurrow`, or -llttng-ust.
            search_path("CPATH", "include"), search_path("LIBRARY_PATH", "lib")};
}

}  // namespace furrow::control
