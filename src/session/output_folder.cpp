#include "session/output_folder.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <optional>

#include "os/error.hpp"
#include "os/host.hpp"

namespace furrow::session {
namespace {

namespace fs = std::filesystem;

/// Looks as deep as LTTng's layouts go, and gives up quickly in a large folder of other things.
std::optional<fs::path> find_trace(const fs::path& folder) {
    constexpr int deepest = 6;
    constexpr int most_entries = 10'000;
    std::error_code error;
    fs::recursive_directory_iterator entry(folder, fs::directory_options::skip_permission_denied, error);
    for (int seen = 0; !error && entry != fs::end(entry) && seen < most_entries;
         ++seen, entry.increment(error)) {
        if (entry.depth() >= deepest) entry.disable_recursion_pending();
        if (entry->path().filename() == "metadata" && entry->is_regular_file(error))
            return entry->path().parent_path();
    }
    return std::nullopt;
}

}  // namespace

OutputFolder::OutputFolder(const fs::path& path) : path_(fs::absolute(path)) {
    if (!path_.has_filename()) path_ = path_.parent_path();
}

OutputFolder::~OutputFolder() {
    for (auto folder = created_.rbegin(); folder != created_.rend(); ++folder) rmdir(folder->c_str());
}

bool OutputFolder::create(const fs::path& folder, mode_t mode) {
    int result = mkdir(folder.c_str(), mode);
    if (result != 0 && errno == ENOENT && folder.has_relative_path()) {
        create(folder.parent_path(), 0777);
        result = mkdir(folder.c_str(), mode);
    }
    if (const int number = errno; result != 0) {
        if (number == EEXIST) return false;
        throw SystemError("cannot write a trace to " + path_.string(), number);
    }
    created_.push_back(folder);
    return true;
}

OutputFolder OutputFolder::claim(const fs::path& path) {
    if (path.empty()) throw UsageError("the name of the output folder is empty");
    OutputFolder output(path);
    const std::optional<fs::path> trace =
        output.create(output.path_, 0777) ? std::nullopt : find_trace(output.path_);
    // Of two recordings that start at once, only one creates this.
    if (trace || !output.create(output.path_ / "ust", 0770)) {
        throw Error(output.path_.string() + " already holds a trace, in " +
                    trace.value_or(output.path_ / "ust").string() + "; choose another output folder");
    }
    return output;
}

OutputFolder OutputFolder::claim_dated(const std::string& stem) {
    const std::string name = stem.substr(0, 200) + os::local_time("-%Y%m%d-%H%M%S");
    for (int attempt = 1;; ++attempt) {
        OutputFolder output(os::home_folder() / "furrow-traces" /
                            (attempt == 1 ? name : name + "-" + std::to_string(attempt)));
        if (output.create(output.path_, 0777)) return output;
    }
}

}  // namespace furrow::session
