#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace furrow::os {

/// The low `size` bytes of the number.
inline std::string to_big_endian(uint64_t number, size_t size) {
    std::string bytes;
    while (size-- > 0) bytes += static_cast<char>(number >> (8 * size));
    return bytes;
}

inline uint64_t from_big_endian(std::string_view bytes) noexcept {
    uint64_t number = 0;
    for (const char byte : bytes) number = number << 8U | static_cast<uint8_t>(byte);
    return number;
}

}  // namespace furrow::os
