#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <cstring>

// Decimal numbers, eight digits at a time. Each function writes at `out`, perhaps a word more than it needs,
// and returns the end of the number.
namespace furrow::io {

constexpr uint64_t ascii_zeros = 0x3030'3030'3030'3030;

inline void store_little_endian(char* out, uint64_t word) {
    if (std::endian::native == std::endian::big) word = __builtin_bswap64(word);
    std::memcpy(out, &word, sizeof word);
}

/// One digit in each byte, the first in the lowest.
[[gnu::visibility("hidden")]] extern const std::array<uint32_t, 10'000> four_digits;

/// The same, of a value below 100,000,000.
[[gnu::always_inline]] inline uint64_t eight_digits(uint64_t value) {
    const auto narrow = static_cast<uint32_t>(value);
    return four_digits[narrow / 10'000] | uint64_t{four_digits[narrow % 10'000]} << 32U;
}

/// Of more than eight digits.
char* write_long_decimal(char* out, uint64_t value);

[[gnu::always_inline]] inline char* write_decimal(char* out, uint64_t value) {
    if (value < 10) {
        *out = static_cast<char>('0' + value);
        return out + 1;
    }
    if (value >= 100'000'000) return write_long_decimal(out, value);
    const uint64_t digits = eight_digits(value);
    // The last digit counts even if it is zero.
    const unsigned skipped_bits = static_cast<unsigned>(std::countr_zero(digits | uint64_t{1} << 56U)) & 56U;
    store_little_endian(out, (digits + ascii_zeros) >> skipped_bits);
    return out + 8 - skipped_bits / 8;
}

[[gnu::always_inline]] inline char* write_signed(char* out, int64_t value) {
    auto magnitude = static_cast<uint64_t>(value);
    if (value < 0) {
        *out++ = '-';
        magnitude = 0 - magnitude;
    }
    return write_decimal(out, magnitude);
}

/// `zeros` has nine, and one more byte, as `out` has already. `value` is less than 1,000,000,000.
[[gnu::always_inline]] inline void add_nine_digits(char* out, uint32_t value, const char* zeros) {
    // Nanoseconds are as good as random, so they use only the part of the table that stays in the cache.
    const auto add_three = [&](size_t place, uint32_t part) {
        uint32_t word = 0;
        std::memcpy(&word, zeros + place, sizeof word);
        word += four_digits[part] >> 8U;
        std::memcpy(out + place, &word, sizeof word);
    };
    if (value >= 1000) {
        const uint32_t thousands = value / 1000;
        const uint32_t millions = value / 1'000'000;
        add_three(0, millions);
        add_three(3, thousands - 1000 * millions);
        value -= 1000 * thousands;
    }
    add_three(6, value);
}

/// With leading zeros; `value` is less than 1,000,000,000.
inline char* write_nine_digits(char* out, uint32_t value) {
    static constexpr char zeros[] = "000000000";
    std::memcpy(out, zeros, sizeof zeros);
    add_nine_digits(out, value, zeros);
    return out + 9;
}

}  // namespace furrow::io
