#pragma once

#include "cli/options.hpp"
#include "symbols/file_search.hpp"

namespace furrow::cli {

/// Where to find the binaries that a trace names.
class SymbolOptions {
public:
    void add_to(Options& options) {
        options.repeated("--symbols,--debug-info-dir", "PATH", symbols_,
                         "A binary, a debug or .dwp file, a tree of folders with those, or the output of nm");
        options.value("--sysroot,--debug-info-target-prefix", "DIR", sysroot_,
                      "A copy of the traced machine's root folder");
    }

    bool is_used() const { return !symbols_.empty() || sysroot_; }
    symbols::SearchOptions search() const {
        return {{symbols_.begin(), symbols_.end()}, sysroot_.value_or("")};
    }

private:
    std::vector<std::string> symbols_;
    std::optional<std::string> sysroot_;
};

inline void add_allocator_option(Options& options, Words& patterns) {
    options.repeated("--allocator", "PATTERN", patterns,
                     "Count what such a function allocates for its caller; * is any text");
}

}  // namespace furrow::cli
