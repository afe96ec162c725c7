#pragma once

#include <fmt/core.h>

#include <string_view>

// Lines for the user, unless --quiet is given. Bytes that could steer a terminal are escaped.
namespace furrow::cli {

/// On standard output, unless that is for --mi; the others go to standard error.
void print_text(std::string_view line);
template <typename... Values>
void say(fmt::format_string<Values...> format, Values&&... values) {
    print_text(fmt::format(format, std::forward<Values>(values)...));
}

void print_note(std::string_view message);
void print_warning(std::string_view message);
void print_error(std::string_view message);

}  // namespace furrow::cli
