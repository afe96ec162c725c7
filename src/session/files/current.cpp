#include "session/files/current.hpp"

#include "os/error.hpp"
#include "os/host.hpp"
#include "session/files/run_directory.hpp"
#include "shm/run_directory.hpp"

namespace furrow::session {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view key = "session=";

/// The run directory comes first: a home folder may be read-only, or shared with other machines.
fs::path in_run_directory() {
    shm::RunPath path;
    shm::own_run_directory(path);
    return fs::path(path.text) / "current";
}

fs::path at_home(bool as_lttng) { return os::home_folder() / (as_lttng ? ".lttngrc" : ".furrow/current"); }

std::optional<std::string> read_from(const fs::path& path) {
    try {
        const std::string content =
            os::Directory(path.parent_path()).open(path.filename(), O_RDONLY).read_all();
        if (content.starts_with(key))
            return content.substr(key.size(), content.find_first_of("\r\n") - key.size());
    } catch (const SystemError&) {
        // There is none here.
    }
    return std::nullopt;
}

}  // namespace

std::optional<std::string> current_session() {
    for (const fs::path& path : {in_run_directory(), at_home(false), at_home(true)}) {
        if (std::optional<std::string> name = read_from(path)) return name;
    }
    return std::nullopt;
}

void set_current_session(const std::string& name, bool as_lttng) {
    const auto write = [&](const os::Directory& folder, const std::string& file) {
        const os::File lock = folder.lock();
        folder.replace(file, std::string(key) + name + "\n", 0600);
    };
    const auto write_at_home = [&] {
        write(os::Directory::make(os::folder_to_write_at_home(as_lttng ? "" : ".furrow")),
              at_home(as_lttng).filename());
    };
    try {
        write(open_run_directory(), in_run_directory().filename());
    } catch (const Error&) {
        return write_at_home();
    }
    try {
        if (as_lttng) write_at_home();
    } catch (const Error&) {
        // ~/.lttngrc is only for scripts that read it, so a failure does not matter.
    }
}

void forget_current_session(const std::string& name, bool as_lttng) {
    for (const fs::path& path : {in_run_directory(), at_home(false), at_home(as_lttng)}) {
        if (read_from(path) == name) unlink(path.c_str());
    }
}

}  // namespace furrow::session
