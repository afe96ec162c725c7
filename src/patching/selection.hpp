#pragma once

#include <optional>

#include "patching/hook.hpp"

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

/// PROVIDER:NAME[(TYPE,...)]
struct ProbePattern {
    /// Throws a UsageError.
    explicit ProbePattern(std::string_view text);

    std::string name;
    /// Of the first arguments. One that is empty leaves an argument as the probe declares it.
    std::vector<std::optional<Operand::Type>> types;
};

/// Which arguments of a well-known probe are strings, which its note cannot say.
std::vector<std::optional<Operand::Type>> usual_types(std::string_view probe);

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

    bool has_limits() const {
        return min_duration != 0 || max_depth != UINT32_MAX || !under.empty() || !except.empty();
    }
    bool has_calls() const { return !calls.empty() || has_instrumented; }
    bool needs_hooks() const { return !calls.empty() || !probes.empty() || has_limits(); }
};

}  // namespace furrow::patching
