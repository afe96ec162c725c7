#pragma once

#include <bit>
#include <cstdint>
#include <string>
#include <string_view>

namespace furrow::io {

/// Takes numbers off the front of a run of bytes. Past the end it gives zeros, and remembers that.
class ByteReader {
public:
    ByteReader(std::string_view bytes, std::endian order = std::endian::little)
        : rest_(bytes), order_(order) {}

    bool is_at_end() const { return rest_.empty(); }
    size_t left() const { return rest_.size(); }
    bool has_failed() const { return has_failed_; }

    std::string_view take(uint64_t size) {
        has_failed_ = has_failed_ || size > rest_.size();
        const std::string_view bytes = rest_.substr(0, size);
        rest_.remove_prefix(bytes.size());
        return bytes;
    }
    /// As append_counted() has written it.
    std::string_view take_counted() { return take(take_leb128()); }
    ByteReader take_part(uint64_t size) { return {take(size), order_}; }

    uint64_t take_number(uint64_t size) {
        const std::string_view bytes = take(size);
        uint64_t number = 0;
        for (size_t index = 0; index < bytes.size(); ++index) {
            const char byte = bytes[order_ == std::endian::big ? index : bytes.size() - 1 - index];
            number = number << 8U | static_cast<uint8_t>(byte);
        }
        return number;
    }

    /// A signed number comes in two's complement.
    uint64_t take_leb128(bool is_signed = false) {
        uint64_t number = 0;
        uint64_t byte = 0x80;
        uint64_t shift = 0;
        for (; (byte & 0x80U) != 0; shift += 7) {
            byte = take_number(1);
            if (shift < 64) number |= (byte & 0x7fU) << shift;
        }
        return is_signed && (byte & 0x40U) != 0 && shift < 64 ? number | UINT64_MAX << shift : number;
    }

private:
    std::string_view rest_;
    std::endian order_;
    bool has_failed_ = false;
};

inline void append_leb128(std::string& bytes, uint64_t number) {
    for (; number >= 0x80; number >>= 7U) bytes += static_cast<char>(number | 0x80U);
    bytes += static_cast<char>(number);
}

/// The size, then the bytes.
inline void append_counted(std::string& bytes, std::string_view part) {
    append_leb128(bytes, part.size());
    bytes += part;
}

}  // namespace furrow::io
