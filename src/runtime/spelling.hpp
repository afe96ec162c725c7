#pragma once

#include <algorithm>
#include <string_view>

// Takes apart the arguments of a macro, as the preprocessor has quoted them.
namespace furrow::runtime {

constexpr bool is_identifier_letter(char letter) noexcept {
    return letter == '_' || (letter >= '0' && letter <= '9') ||
           ((letter | 0x20) >= 'a' && (letter | 0x20) <= 'z');
}

/// Removes the first argument and its comma from `list`, and returns that argument.
constexpr std::string_view take_argument(std::string_view& list) noexcept {
    list.remove_prefix(std::min(list.find_first_not_of(' '), list.size()));
    size_t end = 0;
    char quote = '\0';
    bool is_in_number = false;
    for (int depth = 0; end < list.size() && (list[end] != ',' || depth > 0 || quote != '\0'); ++end) {
        const char letter = list[end];
        if (quote != '\0') {
            if (letter == '\\') ++end;
            if (letter == quote) quote = '\0';
            continue;
        }
        // In a number, an apostrophe only separates digits.
        if (letter == '"' || (letter == '\'' && !is_in_number)) quote = letter;
        depth += letter == '(' ? 1 : letter == ')' ? -1 : 0;
        const bool starts_word = end == 0 || !is_identifier_letter(list[end - 1]);
        is_in_number = is_in_number ? is_identifier_letter(letter) || letter == '\'' || letter == '.'
                                    : starts_word && letter >= '0' && letter <= '9';
    }
    const std::string_view argument(list.data(), std::min(end, list.size()));
    list.remove_prefix(std::min(end + 1, list.size()));
    return argument;
}

constexpr size_t count_arguments(std::string_view list) noexcept {
    size_t count = 0;
    for (; !list.empty(); ++count) take_argument(list);
    return count;
}

/// What names a field. `expanded` is the name as in furrow_description::spelling, and `argument` what the
/// program says. That may be a macro which stands for (name, expression).
constexpr std::string_view spelt_name(std::string_view expanded, std::string_view argument) noexcept {
    if (!expanded.starts_with(',')) return argument;
    if (!argument.starts_with('(')) return expanded;
    argument.remove_prefix(1);
    return take_argument(argument);
}

}  // namespace furrow::runtime
