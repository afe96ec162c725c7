#pragma once

#include <sys/stat.h>

#include <cstdint>
#include <vector>

namespace furrow::collector {

/// Numbers of which one changes with anything that a round of the collector could find.
class Signs {
public:
    void add(uint64_t number) { numbers_.push_back(number); }

    /// Any change to a file, or to the names in a folder, changes its ctime.
    void add_file(int descriptor) {
        struct stat status {};
        fstat(descriptor, &status);
        add(static_cast<uint64_t>(status.st_ctim.tv_sec));
        add(static_cast<uint64_t>(status.st_ctim.tv_nsec));
    }

    void clear() noexcept { numbers_.clear(); }
    bool operator==(const Signs&) const = default;

private:
    std::vector<uint64_t> numbers_;
};

}  // namespace furrow::collector
