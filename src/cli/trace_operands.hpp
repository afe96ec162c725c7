#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "session/files/latest.hpp"

namespace furrow::cli {

constexpr const char* trace_operand_help =
    "A folder with traces under it, or a packed trace; by default the latest recording";

inline std::vector<std::filesystem::path> trace_paths(const std::vector<std::string>& operands) {
    if (operands.empty()) return {session::latest_recording()};
    return {operands.begin(), operands.end()};
}

}  // namespace furrow::cli
