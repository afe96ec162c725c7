#pragma once

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <string_view>
#include <vector>

#include "os/file.hpp"

// Each fuzz target is one file that defines run() and seeds(). entry.cpp gives it to libFuzzer; replay.cpp
// drives it in every build.
namespace furrow::fuzz {

/// Takes any bytes, and aborts if the code under test breaks a promise.
void run(std::string_view input);
/// Good inputs to start from, and those that once showed a fault.
std::vector<std::string> seeds();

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
