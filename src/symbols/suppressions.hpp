#pragma once

#include <string_view>

#include "symbols/frame.hpp"

namespace furrow::symbols {

/// A line `leak:PATTERN`, as LeakSanitizer reads them. The pattern matches a part of a name, unless `^` or
/// `$` tie it to the start or the end. `*` is any text.
class Suppression {
public:
    explicit Suppression(std::string_view pattern);

    const std::string& pattern() const { return pattern_; }
    /// Whether the function, the source file or the binary of any of the frames matches.
    bool matches(const Frames& stack) const;

private:
    std::string pattern_;
    /// The same for filter::matches_wildcard().
    std::string wildcard_;
};

/// Throws an Error that names `file` and the first bad line.
std::vector<Suppression> parse_suppressions(std::string_view text, std::string_view file);
/// Those of all the files, in their order.
std::vector<Suppression> read_suppressions(const std::vector<std::string>& paths);

}  // namespace furrow::symbols
