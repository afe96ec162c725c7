#pragma once

#include "cli/options.hpp"
#include "patching/selection.hpp"

namespace furrow::cli {

/// The options of `furrow record` for code that was not built for tracing, and for the limits on calls.
class HookOptions {
public:
    void add_to(Options& options);
    /// `functions` is the value of --functions. Throws a UsageError.
    patching::Selection selection(const std::optional<std::string>& functions) const;

private:
    Words calls_;
    Words probes_;
    Words under_;
    Words except_;
    std::optional<std::string> min_duration_;
    std::optional<uint64_t> max_depth_;
    bool arguments_ = false;
};

}  // namespace furrow::cli
