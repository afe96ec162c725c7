#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <string_view>

#include "os/vectors.hpp"

namespace furrow::io {

/// Bytes that are written through a pointer and never initialized. Beyond what is reserved lie `slack`
/// more, so that short pieces can be read and written in whole words.
class ByteBuffer {
public:
    static constexpr size_t slack = 64;

    char* data() const { return bytes_.get(); }
    size_t size() const { return size_; }
    std::string_view view() const { return {data(), size_}; }

    /// Where the next `count` bytes go. They become part of the buffer with commit().
    [[gnu::always_inline]] char* reserve(size_t count) {
        if (count > capacity_ || count + slack > capacity_ - size_) [[unlikely]]
            grow(count);
        return data() + size_;
    }
    void commit(const char* end) { size_ = static_cast<size_t>(end - data()); }
    /// At most the size.
    void truncate(size_t size) { size_ = size; }

    void append(std::string_view bytes) {
        commit(std::copy(bytes.begin(), bytes.end(), reserve(bytes.size())));
    }
    void append(char byte) {
        *reserve(1) = byte;
        ++size_;
    }

private:
    [[gnu::noinline]] void grow(size_t count) {
        if (count > PTRDIFF_MAX / 2) throw std::bad_alloc();
        const size_t capacity = std::max(size_ + count + slack, capacity_ + capacity_ / 2);
        if (size_ == 0) *this = {};
        // realloc() moves the pages of a large block, where a copy would need the memory twice.
        char* const smaller = bytes_.release();
        char* const larger = static_cast<char*>(std::realloc(smaller, capacity));
        bytes_.reset(larger != nullptr ? larger : smaller);
        if (larger == nullptr) throw std::bad_alloc();
        capacity_ = capacity;
    }

    struct Free {
        void operator()(char* bytes) const { std::free(bytes); }
    };

    std::unique_ptr<char, Free> bytes_;
    size_t size_ = 0;
    size_t capacity_ = 0;
};

inline uint64_t load_little_endian(const char* bytes) {
    uint64_t word = 0;
    std::memcpy(&word, bytes, sizeof word);
    return std::endian::native == std::endian::little ? word : __builtin_bswap64(word);
}

/// Copies short text without a call. ByteBuffer::slack must follow both it and its place at `out`.
[[gnu::always_inline]] inline char* copy_padded(char* out, std::string_view text) {
    static_assert(ByteBuffer::slack == 64);
    size_t done = 0;
    do {
        os::copy_32(out + done, text.data() + done);
        os::copy_32(out + done + 32, text.data() + done + 32);
        done += ByteBuffer::slack;
    } while (done < text.size());
    return out + text.size();
}

}  // namespace furrow::io
