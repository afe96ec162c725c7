#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <string_view>

namespace furrow::filter {

/// What a filter sees of one field. As in LTTng, every integer is taken as a signed one of 64 bits.
struct Value {
    enum class Type : uint8_t { absent, integer, real, text };

    /// The integer, the bits of the real, or the address of the text.
    uint64_t bits;
    uint32_t size;
    Type type;

    /// An index out of bounds, a context without a value, a compound field: the whole filter is false.
    static constexpr Value absent() noexcept { return {0, 0, Type::absent}; }
    static constexpr Value of_signed(int64_t number) noexcept { return of_unsigned(uint64_t(number)); }
    static constexpr Value of_unsigned(uint64_t number) noexcept { return {number, 0, Type::integer}; }
    static constexpr Value of_real(double number) noexcept {
        return {std::bit_cast<uint64_t>(number), 0, Type::real};
    }
    /// Without its terminator. The bytes must last until the evaluation ends.
    static Value of_text(std::string_view text) noexcept {
        return {reinterpret_cast<uintptr_t>(text.data()), static_cast<uint32_t>(text.size()), Type::text};
    }

    constexpr bool is_number() const noexcept { return type == Type::integer || type == Type::real; }
    constexpr int64_t integer() const noexcept { return static_cast<int64_t>(bits); }
    /// Of either kind of number.
    constexpr double real() const noexcept {
        return type == Type::real ? std::bit_cast<double>(bits) : static_cast<double>(integer());
    }
    std::string_view text() const noexcept { return {reinterpret_cast<const char*>(uintptr_t(bits)), size}; }
};

}  // namespace furrow::filter
