#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>

namespace furrow::shm {

/// Writes to a span of memory, and carries on at its start when it reaches the end.
class Output {
public:
    Output() = default;
    Output(std::byte* memory, size_t size, size_t offset = 0) noexcept
        : memory_(memory), size_(size), offset_(offset) {}

    /// `count` is at most the span's size.
    [[gnu::always_inline]] void put(const void* bytes, size_t count) noexcept {
        if (count <= size_ - offset_) [[likely]] {
            std::memcpy(memory_ + offset_, bytes, count);
            offset_ += count;
        } else {
            const size_t first = size_ - offset_;
            std::memcpy(memory_ + offset_, bytes, first);
            offset_ = count - first;
            std::memcpy(memory_, static_cast<const std::byte*>(bytes) + first, offset_);
        }
    }

    /// `count` is 1, 2, 4 or 8.
    [[gnu::always_inline]] void put_low_bytes(uint64_t number, size_t count) noexcept {
        switch (count) {
            case 1: return put(static_cast<uint8_t>(number));
            case 2: return put(static_cast<uint16_t>(number));
            case 4: return put(static_cast<uint32_t>(number));
            default: return put(number);
        }
    }

    void put_zeros(size_t count) noexcept {
        static constexpr std::byte zeros[256]{};
        for (size_t part = 0; count > 0; count -= part) put(zeros, part = std::min(count, sizeof zeros));
    }

    template <typename Object>
    [[gnu::always_inline]] void put(const Object& object) noexcept {
        put(&object, sizeof object);
    }

private:
    std::byte* memory_ = nullptr;
    size_t size_ = 0;
    size_t offset_ = 0;
};

}  // namespace furrow::shm
