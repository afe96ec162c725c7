#pragma once

#include <algorithm>
#include <charconv>
#include <optional>

#include "shm/blob.hpp"

namespace furrow::runtime {

/// In bytes. No page is smaller.
inline constexpr uint64_t smallest_page = 4096;

/// `line` starts "START-END rw-s OFFSET MAJOR:MINOR INODE". Gives what furrow_adapter_shared_place() does for
/// the page at `block`, or nothing if that is not in this mapping.
inline std::optional<uint64_t> place_in(std::string_view line, uint64_t block) noexcept {
    const auto take_number = [&line](int base) {
        uint64_t number = 0;
        const char* end = std::from_chars(line.begin(), line.end(), number, base).ptr;
        line.remove_prefix(std::min(static_cast<size_t>(end - line.begin()) + 1, line.size()));
        return number;
    };
    const uint64_t start = take_number(16);
    if (block < start || block >= take_number(16)) return std::nullopt;
    if (line.size() < 5 || line[3] != 's') return 0;
    line.remove_prefix(5);
    const uint64_t offset = take_number(16);
    const uint64_t file[] = {take_number(16), take_number(16), take_number(10)};
    const uint64_t name = shm::checksum({reinterpret_cast<const char*>(file), sizeof file});
    return name / smallest_page * smallest_page + offset + (block - start);
}

}  // namespace furrow::runtime
