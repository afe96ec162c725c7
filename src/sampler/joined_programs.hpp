#pragma once

#include <filesystem>
#include <map>
#include <vector>

namespace furrow::sampler {

/// Finds the processes that record into a session, by their mappings of its buffers.
class JoinedPrograms {
public:
    explicit JoinedPrograms(const std::filesystem::path& session);

    /// Those that it has not named before. It looks at each process a few times after it has first seen it,
    /// and then seldom.
    std::vector<pid_t> find_new();

private:
    struct Sighting {
        uint64_t first_time;
        /// Of the next look; never once the process has been named.
        uint64_t due_time;
    };

    std::string buffers_;
    std::map<pid_t, Sighting> processes_;
    /// The id that the kernel had given out last, at the last listing.
    std::string latest_id_;
};

}  // namespace furrow::sampler
