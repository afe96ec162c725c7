#include "io/formatting.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <cmath>
#include <cstring>

#include "io/byte_buffer.hpp"
#include "text/printable.hpp"

namespace furrow::io {
namespace {

constexpr std::string_view lower_digits = "0123456789abcdef";

char* put(char* out, std::string_view text) { return std::copy(text.begin(), text.end(), out); }

using Block = os::Bytes16;

/// Copies `text` a block at a time, and lets `escape(out, rest)` take what it will from the start of `rest`
/// wherever `is_special` marks a byte.
template <typename IsSpecial, typename Escape>
char* copy_escaping(char* out, std::string_view text, IsSpecial is_special, Escape escape) {
    while (!text.empty()) {
        const Block block = os::load_16(text.data());
        os::store_16(out, block);
        const size_t plain = os::first_marked(is_special(block));
        if (plain >= text.size()) return out + text.size();
        out += plain;
        text.remove_prefix(plain);
        if (plain < sizeof block) out = escape(out, text);
    }
    return out;
}

char* write_hexadecimal_byte(char* out, std::string_view prefix, unsigned char byte) {
    out = put(out, prefix);
    *out++ = lower_digits[byte >> 4U];
    *out++ = lower_digits[byte & 15U];
    return out;
}

char* move_bytes(char* out, std::string_view& text, size_t count) {
    out = put(out, text.substr(0, count));
    text.remove_prefix(count);
    return out;
}

/// Writes a backslash and the letter that goes with the first byte of `text`, if it is among `bytes`.
bool write_short_escape(char*& out, std::string_view& text, std::string_view bytes,
                        std::string_view letters) {
    const size_t found = bytes.find(text[0]);
    if (found == std::string_view::npos) return false;
    *out++ = '\\';
    *out++ = letters[found];
    text.remove_prefix(1);
    return true;
}

char* keep_or_escape(char* out, std::string_view& text) {
    if (const size_t length = text::harmless_length(text)) return move_bytes(out, text, length);
    out = write_hexadecimal_byte(out, "\\x", static_cast<unsigned char>(text[0]));
    text.remove_prefix(1);
    return out;
}

char* write_utf16_escape(char* out, uint32_t unit) {
    return write_hexadecimal_byte(write_hexadecimal_byte(out, "\\u", unit >> 8U), "", unit & 0xFFU);
}

/// How many bytes at the start of `text`, which is not UTF-8, are the beginning of one character; at least 1.
size_t truncated_length(std::string_view text) {
    for (size_t length = std::min<size_t>(text.size(), 3); length > 1; --length) {
        if (text::utf8_length(std::string(text.substr(0, length)) + "\x80\x80") > length) return length;
    }
    return 1;
}

/// Writes the first character of `text` and removes it from there.
char* escape_for_json(char* out, std::string_view& text, JsonDialect dialect) {
    const std::string_view short_forms = dialect == JsonDialect::ascii_script ? "\\\"" : "\\\"\b\f\n\r\t";
    if (write_short_escape(out, text, short_forms, "\\\"bfnrt")) return out;
    const size_t length = text::utf8_length(text);
    if (length == 0) {
        text.remove_prefix(dialect == JsonDialect::ascii ? truncated_length(text) : 1);
        return write_utf16_escape(out, 0xFFFD);
    }
    const bool keeps_utf8 = dialect == JsonDialect::utf8 || dialect == JsonDialect::script;
    if (length > 1 && keeps_utf8 && text::harmless_length(text) > 0) return move_bytes(out, text, length);

    uint32_t point = static_cast<unsigned char>(text[0]) & (length == 1 ? 0x7FU : 0x7FU >> length);
    for (const char byte : text.substr(1, length - 1))
        point = point << 6U | (static_cast<unsigned char>(byte) & 0x3FU);
    text.remove_prefix(length);
    if (point <= 0xFFFF) return write_utf16_escape(out, point);
    out = write_utf16_escape(out, 0xD800 + ((point - 0x10000) >> 10U));
    return write_utf16_escape(out, 0xDC00 + (point & 0x3FFU));
}

/// The last `count` of the eight digits, from 1 on.
char* write_hexadecimal_digits(char* out, uint32_t value, unsigned count) {
    constexpr uint64_t ones = 0x0101'0101'0101'0101;
    uint64_t digits = value;
    digits = (digits | digits << 16U) & 0x0000'FFFF'0000'FFFF;
    digits = (digits | digits << 8U) & 0x00FF'00FF'00FF'00FF;
    digits = __builtin_bswap64((digits | digits << 4U) & 15 * ones);
    const uint64_t letters = (digits + 6 * ones) >> 4U & ones;
    store_little_endian(out, (digits + ascii_zeros + ('A' - '9' - 1) * letters) >> 8 * (8 - count));
    return out + count;
}

char* write_hexadecimal(char* out, uint64_t value) {
    const unsigned count = (static_cast<unsigned>(std::bit_width(value | 1U)) + 3) / 4;
    out = put(out, "0x");
    if (count > 8) out = write_hexadecimal_digits(out, static_cast<uint32_t>(value >> 32U), count - 8);
    return write_hexadecimal_digits(out, static_cast<uint32_t>(value), std::min(count, 8U));
}

template <typename Write>
std::string format_padded(std::string_view text, Write write) {
    ByteBuffer input;
    input.append(text);
    ByteBuffer output;
    output.commit(write(output.reserve(text.size() * string_growth), input.view()));
    return std::string(output.view());
}

}  // namespace

char* write_in_base(char* out, uint64_t value, unsigned base, unsigned bits) {
    if (base == 16 && bits == 64) return write_hexadecimal(out, value);
    const auto digit_bits = static_cast<unsigned>(std::countr_zero(base));
    // A negative number shows as many ones as fill its last digit.
    const unsigned shown_bits = (bits + digit_bits - 1) / digit_bits * digit_bits;
    if (shown_bits < 64) value &= (uint64_t{1} << shown_bits) - 1;
    if (base == 16) return write_hexadecimal(out, value);
    out = put(out, base == 8 ? "0" : "0b");
    unsigned digits =
        base == 2 ? bits : (static_cast<unsigned>(std::bit_width(value | 1U)) + digit_bits - 1) / digit_bits;
    while (digits-- > 0) *out++ = lower_digits[value >> (digits * digit_bits) & (base - 1)];
    return out;
}

char* write_any_short_real(char* out, double value) {
    static constexpr double powers[] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,  1e8,  1e9, 1e10,
                                        1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19, 1e20};
    const auto exactly = [&] {
        return std::to_chars(out, out + longest_number, value, std::chars_format::general, 6).ptr;
    };
    const double magnitude = std::abs(value);
    if (value == 0) return put(out, std::signbit(value) ? "-0" : "0");
    if (!(magnitude >= 1e-4 && magnitude < 1e20)) return exactly();

    // The powers are exact, so scaling to six digits rounds once, by far less than the margin kept here.
    int exponent = ((static_cast<int>(std::bit_cast<uint64_t>(magnitude) >> 52U) - 1023) * 1233) >> 12;
    const auto scale = [&] {
        return exponent <= 5 ? magnitude * powers[5 - exponent] : magnitude / powers[exponent - 5];
    };
    double scaled = scale();
    if (scaled >= 1e6) {
        ++exponent;
        scaled = scale();
    }
    auto rounded = static_cast<uint64_t>(static_cast<int64_t>(scaled));
    const double fraction = scaled - static_cast<double>(static_cast<int64_t>(rounded));
    // A power up to 1e10 has 24 significant bits, so a number of 29 or fewer is scaled without rounding.
    const bool is_exact =
        exponent == 5 || (exponent < 5 && std::countr_zero(std::bit_cast<uint64_t>(magnitude)) >= 24);
    if (rounded < 100'000 || rounded >= 999'999 || (std::abs(fraction - 0.5) < 1e-6 && !is_exact))
        return exactly();
    rounded += fraction > 0.5 || (fraction == 0.5 && rounded % 2 == 1) ? 1 : 0;

    const uint64_t digits = eight_digits(rounded) >> 16U;
    const int significant = 8 - std::countl_zero(digits) / 8;
    const int whole = exponent > 5 ? 1 : exponent + 1;
    if (value < 0) *out++ = '-';
    if (whole <= 0) {
        out = put(out, std::string_view("0.000").substr(0, static_cast<size_t>(2 - whole)));
        store_little_endian(out, digits + ascii_zeros);
        return out + significant;
    }
    store_little_endian(out, digits + ascii_zeros);
    out[whole] = '.';
    store_little_endian(out + whole + 1, (digits + ascii_zeros) >> 8 * whole);
    out += significant > whole ? significant + 1 : whole;
    return exponent <= 5
               ? out
               : write_decimal(put(out, exponent < 10 ? "e+0" : "e+"), static_cast<uint64_t>(exponent));
}

char* write_json_real(char* out, double value, bool is_single_precision) {
    if (!std::isfinite(value))
        return put(out, std::isnan(value) ? "\"NaN\"" : value < 0 ? "\"-Infinity\"" : "\"Infinity\"");
    char* const end = is_single_precision
                          ? std::to_chars(out, out + longest_number, static_cast<float>(value)).ptr
                          : std::to_chars(out, out + longest_number, value).ptr;
    // Keeps it a real for readers that tell the two kinds of number apart.
    return std::none_of(out, end, [](char letter) { return letter == '.' || letter == 'e'; }) ? put(end, ".0")
                                                                                              : end;
}

char* write_c_string(char* out, std::string_view text, bool for_terminal) {
    const unsigned char last_plain = for_terminal ? 0x7F : 0xFF;
    *out++ = '"';
    out = copy_escaping(
        out, text,
        [&](Block block) {
            return (block < 0x20) | (block == 0x7F) | (block == '"') | (block == '\'') | (block == '?') |
                   (block == '\\') | (block > last_plain);
        },
        [](char* at, std::string_view& rest) {
            return write_short_escape(at, rest, "\\'\"?\a\b\033\f\n\r\t\v", "\\'\"?abefnrtv")
                       ? at
                       : keep_or_escape(at, rest);
        });
    *out++ = '"';
    return out;
}

char* write_json_string(char* out, std::string_view text, JsonDialect dialect) {
    const bool is_for_script = dialect == JsonDialect::script || dialect == JsonDialect::ascii_script;
    const unsigned char also_special = is_for_script ? '<' : '"';
    *out++ = '"';
    out = copy_escaping(
        out, text,
        [&](Block block) {
            return (block < 0x20) | (block >= 0x7F) | (block == '"') | (block == '\\') |
                   (block == also_special);
        },
        [&](char* at, std::string_view& rest) { return escape_for_json(at, rest, dialect); });
    *out++ = '"';
    return out;
}

char* write_csv_string(char* out, std::string_view text) {
    const bool is_quoted = std::any_of(text.begin(), text.end(), [](char letter) {
        return letter == ',' || letter == '"' || letter == '\n' || letter == '\r';
    });
    if (is_quoted) *out++ = '"';
    if (!text.empty() && std::string_view("=+-@\t\r").find(text[0]) != std::string_view::npos) *out++ = '\'';
    out = copy_escaping(
        out, text, [](Block block) { return (block < 0x20) | (block >= 0x7F) | (block == '"'); },
        [](char* at, std::string_view& rest) {
            if (rest[0] == '"') *at++ = '"';
            return rest[0] == '\n' || rest[0] == '\r' || rest[0] == '\t' ? move_bytes(at, rest, 1)
                                                                         : keep_or_escape(at, rest);
        });
    if (is_quoted) *out++ = '"';
    return out;
}

char* write_bytes(char* out, std::string_view bytes, char separator) {
    for (size_t at = 0; at < bytes.size(); ++at) {
        if (at > 0 && separator != '\0') *out++ = separator;
        out = write_hexadecimal_byte(out, "", static_cast<unsigned char>(bytes[at]));
    }
    return out;
}

std::string c_string(std::string_view text, bool for_terminal) {
    return format_padded(
        text, [&](char* out, std::string_view padded) { return write_c_string(out, padded, for_terminal); });
}

std::string json_string(std::string_view text, JsonDialect dialect) {
    return format_padded(
        text, [&](char* out, std::string_view padded) { return write_json_string(out, padded, dialect); });
}

std::string csv_string(std::string_view text) { return format_padded(text, write_csv_string); }

}  // namespace furrow::io
