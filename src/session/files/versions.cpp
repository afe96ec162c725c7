#include "session/files/versions.hpp"

#include <fmt/core.h>

#include "text/printable.hpp"

namespace furrow::session {

void require_version(const os::File& file, shm::FileHeader own) {
    shm::FileHeader found{};
    if (file.read_at(0, &found, sizeof found) != sizeof found || found.magic != own.magic || found == own)
        return;
    throw VersionError(fmt::format("{} has layout version {}, and these tools of Furrow " FURROW_VERSION
                                   " have version {}; use the tools of the {} release that made it, or "
                                   "delete {} if it is no longer needed",
                                   file.path().string(), found.version, own.version,
                                   found.version > own.version ? "later" : "earlier",
                                   own.magic == shm::Magic::doorbell ? "it" : "the session's folder"));
}

void require_version(const os::Directory& folder, const std::string& name, shm::FileHeader own) {
    if (const auto about = folder.status(name); about && S_ISREG(about->st_mode))
        require_version(folder.open(name, O_RDONLY), own);
}

bool is_of_other_version(const os::Directory& session) {
    try {
        require_version(session);
        return false;
    } catch (const VersionError&) {
        return true;
    }
}

std::vector<std::string> foreign_programs(const std::vector<std::string>& names) {
    constexpr size_t max_named = 20;
    std::vector<std::string> warnings;
    for (std::string_view name : names) {
        if (!name.ends_with(shm::foreign_suffix) || warnings.size() == max_named) continue;
        name.remove_suffix(sizeof shm::foreign_suffix - 1);
        const size_t first = name.find(',');
        const size_t second = name.find(',', first + 1);
        if (second == std::string_view::npos) continue;
        warnings.push_back(
            fmt::format("the program {0} is not recorded: its libfurrow.so of Furrow {1} has layout version "
                        "{2}, and these "
                        "tools of Furrow " FURROW_VERSION
                        " have version {3}; restart it with their libfurrow.so, or use the tools of {1}",
                        text::in_quotes(name.substr(second + 1)),
                        text::printable(name.substr(first + 1, second - first - 1)),
                        text::printable(name.substr(0, first)), shm::layout_version));
    }
    return warnings;
}

}  // namespace furrow::session
