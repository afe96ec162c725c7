#pragma once

#include <optional>
#include <string>

#include "cli/options.hpp"
#include "view/typed_selection.hpp"

namespace furrow::cli {

/// The options that choose a part of a trace.
class SelectionOptions {
public:
    /// `traces` are the command's operands, whose events it offers as completions.
    void add_to(Options& options, const Words& traces);

    /// Both throw a UsageError.
    view::TypedSelection typed() const;
    analysis::Selection selection() const { return typed().parse(); }
    bool is_utc() const { return is_utc_; }

private:
    std::optional<std::string> begin_, end_, range_, filter_;
    Words patterns_, exclusions_, pids_, threads_;
    bool is_utc_ = false;
};

/// Splits each at the commas that no backslash escapes.
Words split_lists(const Words& lists);

}  // namespace furrow::cli
