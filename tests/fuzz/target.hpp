#pragma once

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "os/file.hpp"

// Each fuzz target is one file that calls add_target(). entry.cpp gives one to libFuzzer; replay.cpp drives
// them in every build.
namespace furrow::fuzz {

struct Target {
    /// Takes any bytes, and aborts if the code under test breaks a promise.
    void (*run)(std::string_view input);
    /// Good inputs to start from, and those that once showed a fault.
    std::vector<std::string> (*seeds)();
};

inline std::map<std::string, Target> targets;

inline bool add_target(const std::string& name, Target target) {
    return targets.emplace(name, target).second;
}

inline void require(bool holds, const char* promise) {
    if (holds) return;
    std::fprintf(stderr, "broken: %s\n", promise);
    std::abort();
}

/// The contents of the files in a folder, in an order that does not depend on the file system.
inline std::vector<std::string> read_seeds(const std::filesystem::path& folder) {
    std::vector<std::string> inputs;
    for (const auto& entry : std::filesystem::directory_iterator(folder))
        inputs.push_back(os::read_file(entry.path()));
    std::sort(inputs.begin(), inputs.end());
    return inputs;
}

}  // namespace furrow::fuzz
