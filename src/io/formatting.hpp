#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "io/digits.hpp"

// Formats numbers and strings. Each function writes at `out` and returns the end of what it wrote. A number
// needs `longest_number` bytes there; a string `string_growth` for each of its own, and ByteBuffer::slack
// more both there and after its own end.
namespace furrow::io {

constexpr size_t longest_number = 72;
constexpr size_t string_growth = 6;

/// Which characters of a JSON string are escaped. Every dialect escapes the controls, which could steer a
/// terminal, and replaces bytes that are not UTF-8 with U+FFFD.
enum class JsonDialect : uint8_t {
    /// All other characters stay as they are.
    utf8,
    /// Also escapes `<`, so that the text cannot end an HTML script element.
    script,
    /// Escapes all that is not ASCII. A character that is cut short becomes one U+FFFD, not one per byte.
    ascii,
    /// Escapes `<` and all that is not ASCII, and writes every control as `\u00NN`.
    ascii_script,
};

/// In base 2, 8 or 16 with its prefix, as Babeltrace shows an integer of `bits` bits.
char* write_in_base(char* out, uint64_t value, unsigned base, unsigned bits);

/// As printf's "%g".
char* write_short_real(char* out, double value);
/// The fewest digits that read back the same. JSON has no infinities, so those and NaN become strings.
char* write_json_real(char* out, double value, bool is_single_precision);

/// In double quotes, with C's escapes. Babeltrace leaves bytes above 127 alone; `for_terminal` escapes
/// those that are controls or not UTF-8.
char* write_c_string(char* out, std::string_view text, bool for_terminal);
char* write_json_string(char* out, std::string_view text, JsonDialect dialect = JsonDialect::utf8);
/// Quoted if need be. What a spreadsheet would run as a formula gets an apostrophe first.
char* write_csv_string(char* out, std::string_view text);
/// Two hexadecimal digits for each byte, with `separator` between them unless it is zero.
char* write_bytes(char* out, std::string_view bytes, char separator);

// The same for any string, where speed does not matter.
std::string c_string(std::string_view text, bool for_terminal);
std::string json_string(std::string_view text, JsonDialect dialect = JsonDialect::utf8);
std::string csv_string(std::string_view text);

}  // namespace furrow::io
