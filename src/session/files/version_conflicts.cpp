#include "session/files/version_conflicts.hpp"

#include <algorithm>

#include "session/files/versions.hpp"
#include "shm/blob.hpp"
#include "text/printable.hpp"

namespace furrow::session {

std::vector<std::string> version_conflicts(const os::Directory& run_directory) {
    std::vector<std::string> warnings;
    const auto examine = [&](const auto& step) {
        try {
            step();
        } catch (const VersionError& error) {
            warnings.emplace_back(error.what());
        } catch (const SystemError&) {
            // It is gone, or another user's.
        }
    };
    examine([&] { require_version(run_directory, "doorbell", shm::Doorbell{}.file); });
    for (const char* kind : {"sessions", "recordings"}) {
        std::vector<std::string> names;
        examine([&] { names = run_directory.subdirectory(kind).names(); });
        for (const std::string& name : names) {
            examine([&] {
                const os::Directory session(run_directory.path() / kind / name);
                require_version(session);
                std::ranges::move(foreign_programs(session.subdirectory("buffers").names()),
                                  std::back_inserter(warnings));
            });
        }
    }
    return warnings;
}

std::optional<LibraryVersion> version_of_library(const std::filesystem::path& library) {
    const std::string bytes = os::read_file(library);
    const size_t start = bytes.find(os::bytes_of(shm::identity_marker));
    if (start == std::string::npos || bytes.size() - start < sizeof(shm::LibraryIdentity))
        return std::nullopt;
    const auto found = shm::load<shm::LibraryIdentity>(&bytes[start]);
    return {{text::printable({found.release, strnlen(found.release, sizeof found.release)}), found.layout}};
}

}  // namespace furrow::session
