#include "session/files/latest.hpp"

#include <unistd.h>

#include "os/error.hpp"
#include "os/host.hpp"

namespace furrow::session {
namespace {

namespace fs = std::filesystem;

fs::path link_path() { return os::home_folder() / ".furrow" / "latest"; }

}  // namespace

fs::path latest_recording() {
    std::error_code error;
    fs::path trace = fs::read_symlink(link_path(), error);
    if (error)
        throw Error("there is no recording yet; name a trace's folder, or make one with 'furrow record'");
    if (!fs::exists(trace, error)) throw Error("the latest recording, " + trace.string() + ", is gone");
    return trace;
}

void remember_latest(const fs::path& trace) {
    try {
        const fs::path link = link_path();
        const fs::path draft = link.string() + "." + std::to_string(os::random_number());
        fs::create_directory(os::folder_to_write_at_home(link.parent_path().filename()));
        fs::create_symlink(trace, draft);
        fs::rename(draft, link);
    } catch (const std::runtime_error&) {
        // A convenience only: the summary names the folder.
    }
}

}  // namespace furrow::session
