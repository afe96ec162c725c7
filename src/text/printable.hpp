#pragma once

#include <string>
#include <string_view>

namespace furrow::text {

/// How many bytes the well-formed UTF-8 character at the start of `text` has; 0 if there is none.
size_t utf8_length(std::string_view text) noexcept;

/// The same, but 0 also for a control, which could steer a terminal. `text` is not empty.
size_t harmless_length(std::string_view text) noexcept;

/// `text` with `\xNN` in place of each byte that could steer a terminal or is not UTF-8.
/// Line feeds are kept if `keep_lines` is set.
std::string printable(std::string_view text, bool keep_lines = false);

/// Printable, in single quotes, and cut short if very long: for naming a value in a message.
std::string in_quotes(std::string_view text);

/// `text` as one word of a POSIX shell's command line.
std::string shell_word(std::string_view text);

/// The same for a command that is shown. Bytes that printable() would escape are escaped for the shell,
/// within `$'...'`.
std::string printable_shell_word(std::string_view text);

}  // namespace furrow::text
