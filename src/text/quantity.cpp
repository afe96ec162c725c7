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

/// A number such as "1.5" with the word after it.
struct Amount {
    uint64_t whole = 0;
    std::string_view decimals;
    /// In lower case.
    std::string unit;

    /// Rounded up, so that a small amount does not become the zero that turns a setting off.
    std::optional<uint64_t> times(uint64_t factor) const {
        uint64_t part = 0;
        for (auto digit = decimals.rbegin(); digit != decimals.rend(); ++digit)
            part = (part + static_cast<uint64_t>(*digit - '0') * factor + 9) / 10;
        uint64_t product = 0;
        if (__builtin_mul_overflow(whole, factor, &product) ||
            __builtin_add_overflow(product, part, &product))
            return std::nullopt;
        return product;
    }
};

std::string_view take_until(std::string_view& text, size_t end) {
    const std::string_view taken = text.substr(0, end);
    text.remove_prefix(taken.size());
    return taken;
}

/// Takes an amount off the front of `text`.
std::optional<Amount> take_amount(std::string_view& text, int base = 10) {
    Amount amount;
    const std::optional<uint64_t> whole = text.starts_with('.') ? 0 : take_number(text, base);
    if (!whole) return std::nullopt;
    amount.whole = *whole;
    if (text.starts_with('.')) {
        text.remove_prefix(1);
        amount.decimals = take_until(text, text.find_first_not_of("0123456789"));
        if (amount.decimals.empty() || base != 10) return std::nullopt;
    }
    // Furrow itself prints "1.5 MiB".
    if (text.size() > 1 && text[0] == ' ' && std::isdigit(static_cast<unsigned char>(text[1])) == 0)
        text.remove_prefix(1);
    for (const unsigned char letter : take_until(text, text.find_first_of(" .0123456789")))
        amount.unit += static_cast<char>(std::tolower(letter));
    return amount;
}

std::optional<uint64_t> bytes_in(const Amount& amount) {
    const std::string_view unit = amount.unit;
    if (unit.empty() || unit == "b")
        return amount.decimals.empty() ? std::optional(amount.whole) : std::nullopt;
    const size_t rank =
        size_letters.find(static_cast<char>(std::toupper(static_cast<unsigned char>(unit[0]))));
    const std::string_view rest = unit.substr(1);
    if (rank == std::string_view::npos || !(rest.empty() || rest == "b" || rest == "i" || rest == "ib"))
        return std::nullopt;
    return amount.times(uint64_t{1} << (10 * (rank + 1)));
}

std::optional<uint64_t> nanoseconds_in(const Amount& amount) {
    constexpr uint64_t second = 1'000'000'000;
    // The two signs for "micro" are different characters.
    constexpr std::pair<std::string_view, uint64_t> units[] = {{"ns", 1},
                                                               {"us", 1000},
                                                               {"\u00B5s", 1000},
                                                               {"\u03BCs", 1000},
                                                               {"ms", 1'000'000},
                                                               {"s", second},
                                                               {"sec", second},
                                                               {"m", 60 * second},
                                                               {"min", 60 * second},
                                                               {"h", 3600 * second},
                                                               {"d", 86'400 * second}};
    for (const auto& [name, nanoseconds] : units) {
        if (amount.unit == name) return amount.times(nanoseconds);
    }
    return std::nullopt;
}

}  // namespace

uint64_t parse_size(std::string_view text, std::string_view option) {
    const bool hexadecimal = text.starts_with("0x");
    std::string_view rest = text.substr(hexadecimal ? 2 : 0);
    const std::optional<Amount> amount = take_amount(rest, hexadecimal ? 16 : 10);
    const std::optional<uint64_t> bytes = amount && rest.empty() ? bytes_in(*amount) : std::nullopt;
    if (!bytes) {
        throw UsageError(
            fmt::format("{}: {} is not a size; write a number with K, M or G, such as 16M or 1.5G", option,
                        in_quotes(text)));
    }
    return *bytes;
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

std::optional<uint64_t> read_nanoseconds(std::string_view text, uint64_t plain_unit) {
    uint64_t sum = 0;
    for (bool is_first = true; is_first || !text.empty(); is_first = false) {
        const std::optional<Amount> amount = take_amount(text);
        if (!amount) return std::nullopt;
        if (is_first && amount->unit.empty() && text.empty()) return amount->times(plain_unit);
        const std::optional<uint64_t> part = nanoseconds_in(*amount);
        if (!part || __builtin_add_overflow(sum, *part, &sum)) return std::nullopt;
    }
    return sum;
}

uint64_t parse_microseconds(std::string_view text, std::string_view option) {
    // Centuries, and still far from overflow as nanoseconds added to a time.
    constexpr uint64_t longest = uint64_t{1} << 53U;
    // Whoever writes "1.5" hardly means microseconds.
    const bool lacks_unit = text.find('.') != text.npos && text.find_first_not_of(".0123456789") == text.npos;
    const std::optional<uint64_t> nanoseconds = lacks_unit ? std::nullopt : read_nanoseconds(text, 1000);
    if (!nanoseconds) {
        throw UsageError(std::string(option) + ": " + in_quotes(text) +
                         " is not a time such as 500 (microseconds), 20ms, 1.5s, 5m or 1h");
    }
    if (*nanoseconds > longest * 1000)
        throw UsageError(fmt::format("{}: {} is above the limit of {} microseconds", option, text, longest));
    return (*nanoseconds + 999) / 1000;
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
