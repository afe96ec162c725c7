#pragma once

#include <string_view>

// Lines for the user, on standard error. Bytes that could steer a terminal are escaped.
namespace furrow::cli {

void print_note(std::string_view message);
void print_warning(std::string_view message);
void print_error(std::string_view message);

}  // namespace furrow::cli
