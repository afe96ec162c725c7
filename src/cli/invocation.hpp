#pragma once

#include <optional>
#include <string>

namespace furrow::cli {

/// What holds for whichever command runs: the name that the program was called by, and the options before
/// the command's name. main() sets it.
struct Invocation {
    std::string program = "furrow";
    bool is_quiet = false;
    std::optional<std::string> group;

    bool is_lttng() const { return program.starts_with("lttng"); }
};

inline Invocation invocation;

}  // namespace furrow::cli
