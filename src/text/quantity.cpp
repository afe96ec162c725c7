#include "text/quantity.hpp"

#include <fmt/core.h>

#include <array>
#include <cctype>
#include <charconv>
#include <optional>

#include "os/error.hpp"
#include "text/printable.hpp"

namespace furrow::text {
namespace {

constexpr std::string_view size_letters = "KMGT";

/// Takes a number off the front of `text`.
std::optional<uint64_t> take_number(std::string_view& text, int base) {
    uint64_t value = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value, base);
    if (error != std::errc()) return std::nullopt;
    text.remove_prefix(static_cast<size_t>(end - text.data()));
    return value;
}

std::optional<unsigned> shift_of_unit(std::string_view unit) {
    if (unit.empty() || unit == "B") return 0;
    const size_t rank =
        size_letters.find(static_cast<char>(std::toupper(static_cast<unsigned char>(unit[0]))));
    const std::string_view rest = unit.substr(1);
    if (rank == std::string_view::npos || !(rest.empty() || rest == "B" || rest == "iB")) return std::nullopt;
    return 10 * (rank + 1);
}

}  // namespace

uint64_t parse_size(std::string_view text, std::string_view option) {
    const bool hexadecimal = text.starts_with("0x");
    std::string_view rest = text.substr(hexadecimal ? 2 : 0);
    const auto number = take_number(rest, hexadecimal ? 16 : 10);
    const auto shift = shift_of_unit(rest);
    if (!number || !shift || *number > UINT64_MAX >> *shift) {
        throw UsageError(fmt::format("{}: {} is not a size; write a whole number with K, M or G, such as 16M",
                                     option, in_quotes(text)));
    }
    return *number << *shift;
}

uint64_t parse_count(std::string_view text, std::string_view option, uint64_t limit) {
    std::string_view rest = text;
    const auto number = take_number(rest, 10);
    if (!number || !rest.empty()) {
        throw UsageError(fmt::format("{}: {} is not a whole number", option, in_quotes(text)));
    }
    if (*number > limit)
        throw UsageError(fmt::format("{}: {} is above the limit of {}", option, text, limit));
    return *number;
}

uint64_t parse_microseconds(std::string_view text, std::string_view option) {
    constexpr std::pair<std::string_view, uint64_t> units[] = {
        {"", 1}, {"us", 1}, {"ms", 1000}, {"s", 1'000'000}, {"m", 60'000'000}, {"h", 3'600'000'000}};
    // Centuries, and still far from overflow as nanoseconds added to a time.
    constexpr uint64_t longest = uint64_t{1} << 53U;
    const size_t digits = std::min(text.find_first_not_of("0123456789"), text.size());
    for (const auto& [unit, microseconds] : units) {
        if (digits > 0 && text.substr(digits) == unit)
            return parse_count(text.substr(0, digits), option, longest / microseconds) * microseconds;
    }
    throw UsageError(std::string(option) + ": " + in_quotes(text) +
                     " is not a time such as 500 (microseconds), 20ms, 2s, 5m or 1h");
}

std::string format_size(uint64_t bytes) {
    if (bytes < 1024) return fmt::format("{} B", bytes);
    size_t rank = 0;
    double value = static_cast<double>(bytes) / 1024;
    for (; value >= 1024 && rank + 1 < size_letters.size(); ++rank) value /= 1024;
    const bool whole = value == static_cast<double>(static_cast<uint64_t>(value));
    return fmt::format("{:.{}f} {}iB", value, whole ? 0 : 1, size_letters[rank]);
}

std::string format_size_argument(uint64_t bytes) {
    size_t rank = 0;
    for (; bytes != 0 && bytes % 1024 == 0 && rank < size_letters.size(); ++rank) bytes /= 1024;
    return fmt::format("{}{}", bytes, rank == 0 ? "" : size_letters.substr(rank - 1, 1));
}

std::string format_duration(uint64_t nanoseconds) {
    if (nanoseconds < 1000) return fmt::format("{} ns", nanoseconds);
    constexpr std::string_view units[] = {"µs", "ms", "s"};
    size_t rank = 0;
    double value = static_cast<double>(nanoseconds) / 1000;
    for (; value >= 999.5 && rank + 1 < std::size(units); ++rank) value /= 1000;
    return fmt::format("{:.{}f} {}", value, value < 9.995 ? 2 : value < 99.95 ? 1 : 0, units[rank]);
}

std::string format_count(uint64_t count) {
    std::string digits = std::to_string(count);
    for (size_t end = digits.size(); end > 3; end -= 3) digits.insert(end - 3, ",");
    return digits;
}

std::string count_of(uint64_t count, std::string_view noun) {
    return fmt::format("{} {}{}", format_count(count), noun, count == 1 ? "" : "s");
}

}  // namespace furrow::text
