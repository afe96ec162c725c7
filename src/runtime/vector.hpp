#pragma once

#include <algorithm>
#include <cstring>
#include <span>
#include <string_view>
#include <type_traits>

#include "runtime/memory.hpp"

namespace furrow::runtime {

/// A growing array on the runtime's heap. A method that returns false found no memory and changed nothing.
template <typename Item>
class Vector {
    static_assert(std::is_trivially_copyable_v<Item>);

public:
    constexpr Vector() = default;
    Vector(Vector&& other) noexcept { swap(other); }
    Vector& operator=(Vector&& other) noexcept {
        Vector(std::move(other)).swap(*this);
        return *this;
    }
    ~Vector() { deallocate(items_, bytes_of(capacity_)); }

    size_t size() const noexcept { return size_; }
    bool empty() const noexcept { return size_ == 0; }
    Item* data() const noexcept { return items_; }
    Item* begin() const noexcept { return items_; }
    Item* end() const noexcept { return items_ + size_; }
    Item& operator[](size_t index) const noexcept { return items_[index]; }

    /// New items are zero.
    bool resize(size_t size) noexcept {
        if (size > capacity_) {
            const size_t capacity = std::max(size, capacity_ * 2);
            auto* items = static_cast<Item*>(allocate(bytes_of(capacity)));
            if (items == nullptr) return false;
            std::copy(begin(), end(), items);
            deallocate(std::exchange(items_, items), bytes_of(std::exchange(capacity_, capacity)));
        }
        if (size > size_) std::memset(static_cast<void*>(end()), 0, bytes_of(size - size_));
        size_ = size;
        return true;
    }

    bool append(std::span<const Item> more) noexcept {
        if (!resize(size_ + more.size())) return false;
        std::copy(more.begin(), more.end(), end() - more.size());
        return true;
    }
    bool push(const Item& item) noexcept { return append({&item, 1}); }

    template <typename Test>
    void remove_if(Test test) noexcept {
        size_ = static_cast<size_t>(std::remove_if(begin(), end(), test) - begin());
    }

private:
    // NOLINTNEXTLINE(bugprone-sizeof-expression): the items may well be pointers.
    static size_t bytes_of(size_t count) noexcept { return count * sizeof(Item); }

    void swap(Vector& other) noexcept {
        std::swap(items_, other.items_);
        std::swap(size_, other.size_);
        std::swap(capacity_, other.capacity_);
    }

    Item* items_ = nullptr;
    size_t size_ = 0;
    size_t capacity_ = 0;
};

inline std::string_view text_of(const Vector<char>& letters) noexcept {
    return {letters.data(), letters.size()};
}

}  // namespace furrow::runtime
