#pragma once

#include <cmath>
#include <cstdint>
#include <string>
#include <string_view>

#include "io/digits.hpp"
#include "os/vectors.hpp"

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
char* write_any_short_real(char* out, double value);

/// The same, and quicker from 1 to a million.
[[gnu::always_inline]] inline char* write_short_real(char* out, double value) {
    static constexpr double powers[] = {1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6};
    // Adding it rounds to an integer, ties to even, and leaves that in the low bits.
    constexpr double rounder = 0x1p52;
    const auto bits = std::bit_cast<uint64_t>(value);
    const uint64_t binary_exponent = (bits >> 52U) - 1023;
    if (binary_exponent >= 20) return write_any_short_real(out, value);
    size_t whole = (binary_exponent * 1233 >> 12U) + 1;
    whole += value >= powers[whole] ? 1 : 0;
    if (whole > 6) return write_any_short_real(out, value);
    double scaled = value * powers[6 - whole];
    // Keeps the compiler from fusing that product with the sum, which would round differently.
    asm("" : "+g"(scaled));
    const double rounded = scaled + rounder;
    const auto number = static_cast<uint32_t>(std::bit_cast<uint64_t>(rounded));
    // A number of 29 bits or fewer is scaled without rounding. Any other may have been rounded to a tie.
    if (number == 1'000'000 || (bits << 40U != 0 && std::abs(scaled - (rounded - rounder)) == 0.5))
        return write_any_short_real(out, value);
    const uint64_t digits = (four_digits[number / 1000] >> 8U) | uint64_t{four_digits[number % 1000]} << 16U;
    const auto significant = static_cast<size_t>(63 ^ __builtin_clzll(digits)) / 8 + 1;
    store_little_endian(out, digits + ascii_zeros);
    store_little_endian(out + whole, (digits + ascii_zeros) >> 8 * whole << 8U | '.');
    return out + (significant > whole ? significant + 1 : whole);
}

/// The fewest digits that read back the same. JSON has no infinities, so those and NaN become strings.
char* write_json_real(char* out, double value, bool is_single_precision);

/// The quick way for any quoted string: it writes one of up to `longest_plain_string` bytes in which neither
/// C nor JSON could escape anything, and otherwise returns null.
constexpr size_t longest_plain_string = 64;
[[gnu::always_inline]] inline char* try_plain_string(char* out, std::string_view text) {
    if (text.size() > longest_plain_string) return nullptr;
    using Signed = signed char __attribute__((vector_size(16)));
    // In memory, as the compiler would otherwise build each of them anew for each string.
    static constexpr auto all = [](signed char byte) { return Signed{} + byte; };
    static constinit const Signed constants[] = {all(1), all(0x21), all('"'), all('\''), all('?'), all('\\')};
    const Signed* each = constants;
    asm("" : "+r"(each));
    *out = '"';
    for (size_t done = 0;; done += 16) {
        const auto block = std::bit_cast<Signed>(os::load_16(text.data() + done));
        os::store_16(out + 1 + done, std::bit_cast<os::Bytes16>(block));
        // With one added, the controls and all bytes from 0x7F on are those below 0x21.
        const auto raised =
            std::bit_cast<Signed>(std::bit_cast<os::Bytes16>(block) + std::bit_cast<os::Bytes16>(each[0]));
        const size_t plain = os::first_marked((raised < each[1]) | (block == each[2]) | (block == each[3]) |
                                              (block == each[4]) | (block == each[5]));
        if (done + plain >= text.size()) break;
        if (plain < 16) return nullptr;
    }
    out[1 + text.size()] = '"';
    return out + 2 + text.size();
}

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
