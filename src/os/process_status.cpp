#include "os/process_status.hpp"

#include <filesystem>
#include <fstream>
#include <iterator>
#include <sstream>

namespace furrow::os {

ProcessStatus::ProcessStatus(pid_t id) {
    std::getline(std::ifstream("/proc/" + std::to_string(id) + "/status"), text_, '\0');
    if (exists()) text_.insert(0, "\n");
}

std::string ProcessStatus::text(const std::string& name) const {
    const size_t line = text_.find("\n" + name + ":\t");
    const size_t start = line + name.size() + 3;
    return line != text_.npos ? text_.substr(start, text_.find('\n', start) - start) : "";
}

std::vector<uint64_t> ProcessStatus::numbers(const std::string& name) const {
    std::istringstream words(text(name));
    return {std::istream_iterator<uint64_t>(words), {}};
}

uint64_t ProcessStatus::number(const std::string& name) const {
    const std::vector<uint64_t> all = numbers(name);
    return all.empty() ? 0 : all.front();
}

std::vector<pid_t> threads_of(pid_t process) {
    std::vector<pid_t> threads;
    std::error_code error;
    for (std::filesystem::directory_iterator entry("/proc/" + std::to_string(process) + "/task", error);
         !error && entry != std::filesystem::directory_iterator(); entry.increment(error))
        threads.push_back(std::stoi(entry->path().filename()));
    return threads;
}

std::mutex& waiting_mutex() {
    static std::mutex mutex;
    return mutex;
}

}  // namespace furrow::os
