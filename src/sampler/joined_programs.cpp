#include "sampler/joined_programs.hpp"

#include <unistd.h>

#include <algorithm>
#include <fstream>

#include "os/clock.hpp"

namespace furrow::sampler {

JoinedPrograms::JoinedPrograms(const std::filesystem::path& session)
    : buffers_((std::filesystem::canonical(session) / "buffers/").string()) {}

std::vector<pid_t> JoinedPrograms::find_new() {
    const uint64_t now = os::monotonic_now();
    std::string load;
    std::getline(std::ifstream("/proc/loadavg"), load);
    if (std::string id = load.substr(load.rfind(' ') + 1);
        id.empty() || std::exchange(latest_id_, id) != id) {
        std::map<pid_t, Sighting> present;
        std::error_code error;
        for (const auto& entry : std::filesystem::directory_iterator("/proc", error)) {
            const auto process =
                static_cast<pid_t>(std::strtol(entry.path().filename().c_str(), nullptr, 10));
            const auto known = processes_.find(process);
            if (process > 0 && process != getpid())
                present[process] = known != processes_.end() ? known->second : Sighting{now, now};
        }
        processes_ = std::move(present);
    }
    std::vector<pid_t> found;
    for (auto& [process, sighting] : processes_) {
        if (sighting.due_time > now) continue;
        sighting.due_time = now + std::min(now - sighting.first_time, 60 * os::second);
        std::ifstream lines("/proc/" + std::to_string(process) + "/maps");
        // Only a program maps a registry: the tools read it.
        for (std::string line; sighting.due_time != UINT64_MAX && std::getline(lines, line);) {
            if (line.find(buffers_) == std::string::npos || !line.ends_with(".registry")) continue;
            sighting.due_time = UINT64_MAX;
            found.push_back(process);
        }
    }
    return found;
}

}  // namespace furrow::sampler
