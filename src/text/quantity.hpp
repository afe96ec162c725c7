#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace furrow::text {

/// Bytes from "4096", "0x1000", "64K", "16M" or "1GiB". Throws a UsageError that names `option`.
uint64_t parse_size(std::string_view text, std::string_view option);

/// A decimal number that is at most `limit`. Throws a UsageError that names `option`.
uint64_t parse_count(std::string_view text, std::string_view option, uint64_t limit = UINT64_MAX);

/// From "1500", "250ms", "2s", "5m" or "1h". Throws a UsageError that names `option`.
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
