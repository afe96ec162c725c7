#pragma once

#include "patching/probe_pattern.hpp"

// What the user has asked to trace.
namespace furrow::patching {

/// PATTERN[@LIBRARY]
class FunctionPattern {
public:
    /// Throws a UsageError that names `option`.
    FunctionPattern(std::string_view text, std::string_view option);

    const std::string& text() const { return text_; }
    const std::string& function() const { return function_; }
    const std::string& library() const { return library_; }

    /// Whether it is meant for the executable or library.
    bool looks_in(std::string_view path, std::string_view soname) const;

private:
    std::string text_;
    std::string function_;
    std::string library_;
};

/// Whether Furrow's own code may call the library's functions: libc, the loader, an allocator or a sanitizer.
bool serves_runtime(std::string_view path);

struct Selection {
    std::vector<FunctionPattern> calls;
    std::vector<FunctionPattern> under;
    std::vector<FunctionPattern> except;
    std::vector<ProbePattern> probes;
    /// Nanoseconds.
    uint64_t min_duration = 0;
    uint32_t max_depth = UINT32_MAX;
    bool records_arguments = false;
    /// The calls of code built with -finstrument-functions are recorded too.
    bool has_instrumented = false;
    /// For --memory in a process that is already running.
    bool detours_allocator = false;

    bool has_limits() const {
        return min_duration != 0 || max_depth != UINT32_MAX || !under.empty() || !except.empty();
    }
    bool has_calls() const { return !calls.empty() || has_instrumented; }
    bool needs_hooks() const { return !calls.empty() || !probes.empty() || has_limits(); }
};

}  // namespace furrow::patching
