#include "session/files/output_folder.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <optional>

#include "os/directory.hpp"
#include "os/error.hpp"
#include "os/host.hpp"

namespace furrow::session {
namespace {

namespace fs = std::filesystem;

/// Looks as deep as LTTng's layouts go, and gives up quickly in a large folder of other things.
std::optional<fs::path> find_trace(const fs::path& folder) {
    constexpr int deepest = 6;
    constexpr int max_entries = 10'000;
    std::error_code error;
    fs::recursive_directory_iterator entry(folder, fs::directory_options::skip_permission_denied, error);
    for (int seen = 0; !error && entry != fs::end(entry) && seen < max_entries;
         ++seen, entry.increment(error)) {
        if (entry.depth() >= deepest) entry.disable_recursion_pending();
        if (entry->path().filename() == "metadata" && entry->is_regular_file(error))
            return entry->path().parent_path();
    }
    return std::nullopt;
}

bool is_chunk(const fs::path& folder) {
    const std::string name = folder.filename();
    std::error_code error;
    return name.size() > 20 && name[8] == 'T' && fs::is_directory(folder / "ust", error);
}

bool is_being_written(const fs::path& trace) {
    const os::File metadata = os::Directory(trace).open_if_present("metadata", O_RDONLY);
    return metadata && metadata.is_locked();
}

/// Whether a tracer has made this entry of an output folder. Its name alone does not tell.
bool is_part_of_trace(const os::Directory& folder, const std::string& name) {
    if (const auto about = folder.status(name); !about || !S_ISDIR(about->st_mode)) return false;
    const fs::path path = folder.path() / name;
    if (name == "ust") {
        // The new trace cannot share it with an old one, whatever else is there.
        const os::Directory domain = folder.subdirectory(name);
        return domain.status("uid") || domain.status("pid");
    }
    if (name != "archives") return is_chunk(path);
    const std::vector<std::string> inside = folder.subdirectory(name).names();
    return !inside.empty() &&
           std::ranges::all_of(inside, [&](const std::string& each) { return is_chunk(path / each); });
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
    if (result != 0 && errno != EEXIST) os::fail_to("write a trace to", path_);
    if (result == 0) created_.push_back(folder);
    return result == 0;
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
        OutputFolder output(os::folder_to_write_at_home("furrow-traces") /
                            (attempt == 1 ? name : name + "-" + std::to_string(attempt)));
        if (output.create(output.path_, 0777)) return output;
    }
}

fs::path move_former_trace_away(const fs::path& output) {
    const os::Directory folder = os::Directory::make(output);
    std::vector<std::string> names = folder.names();
    std::erase_if(names, [&](const std::string& name) { return !is_part_of_trace(folder, name); });
    if (names.empty()) return {};
    for (const std::string& name : names) {
        if (const auto trace = find_trace(output / name); trace && is_being_written(*trace))
            throw Error("another recording is writing to " + output.string() + "; choose another folder");
    }
    const std::string date = os::local_time("until-%Y%m%d-%H%M%S");
    std::string failure;
    // Move it beside the output folder, or inside if that fails, as it does for a mount point.
    for (fs::path aside : {fs::path(fs::canonical(output).string() + "." + date), output / date}) {
        while (fs::exists(fs::symlink_status(aside))) aside += "+";
        try {
            const os::Directory target = os::Directory::make(aside);
            for (const std::string& name : names) folder.move(name, target, name);
            return aside;
        } catch (const SystemError& error) {
            rmdir(aside.c_str());
            failure = error.what();
        }
    }
    throw Error(output.string() + " holds an earlier trace, which has to go first; " + failure);
}

}  // namespace furrow::session
