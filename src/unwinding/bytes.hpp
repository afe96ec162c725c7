#pragma once

#include <cstdint>
#include <cstring>

namespace furrow::unwinding {

/// The DW_EH_PE_ values: a format in the low bits, and what the value is relative to above them.
enum Encoding : uint8_t {
    unsigned_32 = 0x03,
    format_bits = 0x0F,
    relative_to_itself = 0x10,
    table_of_32_bit_offsets = 0x3B,
    relation_bits = 0x70,
    omitted = 0xFF
};

/// Reads from a range of memory. Past its end it gives zeros, and has failed.
class Bytes {
public:
    Bytes(uint64_t position, uint64_t end) noexcept : position_(position), end_(end) {}

    uint64_t position() const noexcept { return position_; }
    bool has_more() const noexcept { return position_ < end_; }
    bool has_failed() const noexcept { return position_ > end_; }
    void fail() noexcept { position_ = end_ + 1; }

    /// Skips `size` bytes, and returns them.
    Bytes take(uint64_t size) noexcept {
        if (has_failed() || size > end_ - position_) {
            fail();
            return *this;
        }
        position_ += size;
        return {position_ - size, position_};
    }

    template <typename Number>
    Number read() noexcept {
        Number number{};
        if (const Bytes own = take(sizeof number); !has_failed())
            std::memcpy(&number, reinterpret_cast<const void*>(own.position_), sizeof number);
        return number;
    }

    uint64_t read_unsigned() noexcept { return read_leb128(false); }
    int64_t read_signed() noexcept { return static_cast<int64_t>(read_leb128(true)); }

    [[gnu::noinline]] uint64_t read_pointer(uint8_t encoding) noexcept {
        const uint64_t origin = (encoding & relation_bits) == relative_to_itself ? position_ : 0;
        switch (encoding & format_bits) {
            case 0x0:
            case 0x4:
            case 0xC: return origin + read<uint64_t>();
            case 0x1: return origin + read_unsigned();
            case 0x2: return origin + read<uint16_t>();
            case 0x3: return origin + read<uint32_t>();
            case 0x9: return origin + static_cast<uint64_t>(read_signed());
            case 0xA: return origin + static_cast<uint64_t>(read<int16_t>());
            case 0xB: return origin + static_cast<uint64_t>(read<int32_t>());
            default: fail(); return 0;
        }
    }

private:
    [[gnu::noinline]] uint64_t read_leb128(bool is_signed) noexcept {
        uint64_t number = 0;
        for (unsigned shift = 0; shift < 64;) {
            const auto byte = read<uint8_t>();
            number |= uint64_t{byte & 0x7FU} << shift;
            shift += 7;
            if ((byte & 0x80U) == 0)
                return is_signed && (byte & 0x40U) != 0 && shift < 64 ? number | UINT64_MAX << shift : number;
        }
        fail();
        return 0;
    }

    uint64_t position_;
    uint64_t end_;
};

}  // namespace furrow::unwinding
