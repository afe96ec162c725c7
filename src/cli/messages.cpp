#include "cli/messages.hpp"

#include <cstdio>
#include <string>

#include "cli/invocation.hpp"
#include "text/printable.hpp"

namespace furrow::cli {
namespace {

void print_line(std::string_view prefix, std::string_view message) {
    if (invocation.is_quiet) return;
    // Keeps the order of the two streams when both lead to one file.
    std::fflush(stdout);
    const std::string line = std::string(prefix) + text::printable(message, true) + "\n";
    std::fputs(line.c_str(), stderr);
}

}  // namespace

void print_text(std::string_view line) {
    if (line.empty() && invocation.is_compact) return;
    if (!invocation.is_quiet && !invocation.is_for_machine) std::puts(text::printable(line).c_str());
}

void print_note(std::string_view message) { print_line(invocation.is_lttng() ? "" : "furrow: ", message); }
void print_warning(std::string_view message) {
    print_line(invocation.is_lttng() ? "Warning: " : "furrow: warning: ", message);
}
void print_error(std::string_view message) {
    print_line(invocation.is_lttng() ? "Error: " : "furrow: error: ", message);
}

}  // namespace furrow::cli
