#pragma once

#include <cstddef>
#include <string_view>

namespace furrow::filter {

/// Whether `text` matches `pattern`, in which `*` stands for any run of characters and a backslash makes
/// the next character plain. Takes at most pattern length times text length steps, and no memory.
constexpr bool matches_wildcard(std::string_view pattern, std::string_view text) noexcept {
    constexpr size_t none = std::string_view::npos;
    size_t in_pattern = 0;
    size_t in_text = 0;
    // Only the latest star needs a second try: an earlier one could not offer more.
    size_t after_star = none;
    size_t star_end = 0;
    while (in_text < text.size()) {
        if (in_pattern < pattern.size()) {
            if (pattern[in_pattern] == '*') {
                after_star = ++in_pattern;
                star_end = in_text;
                continue;
            }
            const size_t escape = pattern[in_pattern] == '\\' && in_pattern + 1 < pattern.size() ? 1 : 0;
            if (pattern[in_pattern + escape] == text[in_text]) {
                in_pattern += escape + 1;
                ++in_text;
                continue;
            }
        }
        if (after_star == none) return false;
        in_pattern = after_star;
        in_text = ++star_end;
    }
    while (in_pattern < pattern.size() && pattern[in_pattern] == '*') ++in_pattern;
    return in_pattern == pattern.size();
}

}  // namespace furrow::filter
