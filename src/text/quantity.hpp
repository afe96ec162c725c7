#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace furrow::text {

/// Bytes from "4096", "0x1000", "64K", "4mb" or "1.5 GiB". All units are powers of 1024. Throws a UsageError
/// that names `option`.
uint64_t parse_size(std::string_view text, std::string_view option);

/// A decimal number that is at most `limit`. Throws a UsageError that names `option`.
uint64_t parse_count(std::string_view text, std::string_view option, uint64_t limit = UINT64_MAX);

/// From "250ms", "1.5s", "5m" or "1h30m". A number alone counts `plain_unit` nanoseconds each. Nothing if the
/// text is no such time.
std::optional<uint64_t> read_nanoseconds(std::string_view text, uint64_t plain_unit);

/// The same, where a whole number alone is microseconds. Throws a UsageError that names `option`.
uint64_t parse_microseconds(std::string_view text, std::string_view option);

/// "512 B", "1.5 MiB".
std::string format_size(uint64_t bytes);

/// A size as it is typed: "64K", "16M".
std::string format_size_argument(uint64_t bytes);

/// "850 ns", "12.3 ms", "1.50 s".
std::string format_duration(uint64_t nanoseconds);

/// "1,234,567".
std::string format_count(uint64_t count);

/// "1 event", "2,000 events".
std::string count_of(uint64_t count, std::string_view noun);

}  // namespace furrow::text
