#include "session/environment.hpp"

#include <algorithm>

#include "os/error.hpp"
#include "os/host.hpp"

namespace furrow::session {
namespace {

constexpr const char* lttng_names = "lib/furrow/lttng";

/// `subfolder` under the prefix, and under the folder of all that bears an LTTng name.
SearchPath in_both_trees(const std::string& variable, const std::string& subfolder) {
    const std::filesystem::path prefix = os::installation_prefix();
    if (prefix.string().find(':') != std::string::npos) {
        throw Error("Furrow is installed in " + prefix.string() + ", but search paths cannot hold a colon");
    }
    const auto under = [&](const std::filesystem::path& tree) {
        return subfolder.empty() ? tree : tree / subfolder;
    };
    const std::vector<std::string> own{under(prefix / lttng_names), under(prefix)};
    SearchPath path{variable, own[0] + ":" + own[1]};
    const std::string former = os::environment(variable.c_str());
    for (size_t start = 0, end = 0; !former.empty() && start <= former.size(); start = end + 1) {
        end = std::min(former.find(':', start), former.size());
        const std::string folder = former.substr(start, end - start);
        if (std::find(own.begin(), own.end(), folder) == own.end()) path.value += ":" + folder;
    }
    return path;
}

}  // namespace

SearchPath library_search_path() { return in_both_trees("LD_LIBRARY_PATH", "lib"); }

SearchPath python_search_path() { return in_both_trees("PYTHONPATH", "lib/python3/dist-packages"); }

std::vector<SearchPath> all_search_paths() {
    return {in_both_trees("PATH", "bin"), library_search_path(),
            in_both_trees("PKG_CONFIG_PATH", "lib/pkgconfig"), in_both_trees("CMAKE_PREFIX_PATH", ""),
            python_search_path(),
            // For a plain `cc program.c -lfurrow`, or -llttng-ust.
            in_both_trees("CPATH", "include"), in_both_trees("LIBRARY_PATH", "lib")};
}

}  // namespace furrow::session
