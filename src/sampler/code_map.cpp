#include "sampler/code_map.hpp"

#include <fstream>
#include <sstream>

namespace furrow::sampler {

CodeMap CodeMap::of_process(pid_t process, Binaries& binaries) {
    CodeMap map;
    std::ifstream lines("/proc/" + std::to_string(process) + "/maps");
    for (std::string line; std::getline(lines, line);) {
        std::istringstream words(line);
        uint64_t start = 0;
        uint64_t end = 0;
        uint64_t file_offset = 0;
        char dash = 0;
        std::string access;
        std::string skipped;
        std::string path;
        words >> std::hex >> start >> dash >> end >> access >> file_offset >> skipped >> skipped;
        std::getline(words >> std::ws, path);
        if (access.find('x') != std::string::npos)
            map.add(process, start, end - start, file_offset, path, binaries);
    }
    return map;
}

void CodeMap::add(pid_t process, uint64_t start, uint64_t size, uint64_t file_offset, const std::string& path,
                  Binaries& binaries) {
    const uint64_t end = start + size;
    if (const Region* last = find(end)) regions_.emplace(end, *last);
    regions_.erase(regions_.lower_bound(start), regions_.lower_bound(end));
    if (const auto next = regions_.lower_bound(start); next != regions_.begin())
        std::prev(next)->second.end = std::min(std::prev(next)->second.end, start);
    Region& region = regions_[start] = {end};
    if (path != "[vdso]" && (!path.starts_with('/') || path.starts_with("//anon") ||
                             path.starts_with("/memfd:") || path.starts_with("/dev/zero")))
        return;
    region.binary = binaries.find(process, path);
    region.base = start - region.binary->offset_of(file_offset, size);
}

const CodeMap::Region* CodeMap::find(uint64_t address) const {
    const auto next = regions_.upper_bound(address);
    return next != regions_.begin() && address < std::prev(next)->second.end ? &std::prev(next)->second
                                                                             : nullptr;
}

}  // namespace furrow::sampler
