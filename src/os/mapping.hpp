#pragma once

#include <sys/mman.h>

#include <cerrno>
#include <cstddef>
#include <cstdint>
#include <utility>

#include "os/sandbox.hpp"

namespace furrow::os {

/// Owns a range of mapped memory. A call that fails gives an empty mapping and leaves the cause in errno.
class Mapping {
public:
    Mapping() = default;
    Mapping(Mapping&& other) noexcept
        : data_(std::exchange(other.data_, nullptr)), size_(std::exchange(other.size_, 0)) {}
    Mapping& operator=(Mapping&& other) noexcept {
        Mapping taken(std::move(other));
        std::swap(data_, taken.data_);
        std::swap(size_, taken.size_);
        return *this;
    }
    ~Mapping() {
        if (data_ != nullptr && may_make(Calls::mapping)) munmap(data_, size_);
    }

    static Mapping shared(int descriptor, size_t size, int protection, uint64_t offset = 0) noexcept {
        return {mmap(nullptr, size, protection, MAP_SHARED, descriptor, static_cast<off_t>(offset)), size};
    }
    static Mapping copy_on_write(int descriptor, size_t size, uint64_t offset) noexcept {
        return {mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_NORESERVE, descriptor,
                     static_cast<off_t>(offset)),
                size};
    }
    static Mapping anonymous(size_t size, int protection = PROT_READ | PROT_WRITE) noexcept {
        if (!may_make(Calls::mapping)) return refused();
        return {mmap(nullptr, size, protection, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0), size};
    }
    /// Maps `size` bytes of a file once more, from the page that a shared mapping has at `start`. It needs no
    /// descriptor, and may reach past the end of that mapping (mremap(2), with an old size of 0).
    static Mapping again(void* start, size_t size) noexcept {
        if (!may_make(Calls::remapping)) return refused();
        return {mremap(start, 0, size, MREMAP_MAYMOVE), size};
    }
    /// Takes back what release() gave.
    static Mapping adopt(void* start, size_t size) noexcept { return {start, size}; }

    explicit operator bool() const noexcept { return data_ != nullptr; }
    std::byte* data() const noexcept { return data_; }
    size_t size() const noexcept { return size_; }

    /// Gives up ownership: the range stays mapped.
    std::byte* release() noexcept {
        size_ = 0;
        return std::exchange(data_, nullptr);
    }

private:
    static Mapping refused() noexcept {
        errno = EPERM;
        return {};
    }

    Mapping(void* address, size_t size) noexcept
        : data_(address == MAP_FAILED ? nullptr : static_cast<std::byte*>(address)),
          size_(address == MAP_FAILED ? 0 : size) {}

    std::byte* data_ = nullptr;
    size_t size_ = 0;
};

}  // namespace furrow::os
