#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace furrow::os {

/// What decides whether the dynamic loader will preload a library into a program.
struct Executable {
    /// For a script, its interpreter.
    std::filesystem::path path;
    bool is_static = false;
    /// It is ld.so itself.
    bool is_loader = false;
    bool is_32_bit = false;
    /// It runs with other rights than the calling user's, so the loader ignores the environment.
    bool changes_identity = false;
    /// Those that it names itself.
    std::vector<std::string> libraries = {};
    /// Its DT_RPATH, which the loader searches before LD_LIBRARY_PATH.
    std::vector<std::filesystem::path> first_folders = {};
};

/// What cannot be read counts as no obstacle.
Executable inspect_executable(const std::filesystem::path& program);

/// The same, but for ld.so it describes the program among its `arguments`.
Executable inspect_command(const std::filesystem::path& program, const std::vector<std::string>& arguments);

}  // namespace furrow::os
