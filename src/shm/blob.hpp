#pragma once

#include <cstring>
#include <span>
#include <string_view>

#include "shm/layout.hpp"

namespace furrow::shm {

/// Catches accidents, and tells descriptions apart. It is no defence against someone who may write the file.
inline uint64_t checksum(std::string_view bytes) noexcept {
    uint64_t sum = bytes.size();
    for (size_t at = 0; at < bytes.size(); at += sizeof sum) {
        uint64_t word = 0;
        if (bytes.size() - at >= sizeof word) {
            std::memcpy(&word, bytes.data() + at, sizeof word);
        } else {
            std::memcpy(&word, bytes.data() + at, bytes.size() - at);
        }
        const __uint128_t product = __uint128_t{sum ^ word ^ 0xA0761D6478BD642FU} * 0x9E3779B97F4A7C15U;
        sum = static_cast<uint64_t>(product) ^ static_cast<uint64_t>(product >> 64U);
    }
    return sum;
}

/// An object from bytes that need not be aligned.
template <typename Object>
Object load(const void* from) noexcept {
    Object object;
    std::memcpy(static_cast<void*>(&object), from, sizeof object);
    return object;
}

/// The items of a Slice, by value.
template <typename Item>
class Items {
public:
    struct Iterator {
        const char* at;
        Item operator*() const noexcept { return load<Item>(at); }
        void operator++() noexcept { at += sizeof(Item); }
        bool operator==(const Iterator&) const = default;
    };

    Items() = default;
    explicit Items(std::string_view bytes) noexcept : bytes_(bytes) {}
    size_t size() const noexcept { return bytes_.size() / sizeof(Item); }
    Item operator[](size_t index) const noexcept { return load<Item>(bytes_.data() + index * sizeof(Item)); }
    Iterator begin() const noexcept { return {bytes_.data()}; }
    Iterator end() const noexcept { return {bytes_.data() + bytes_.size()}; }

private:
    std::string_view bytes_;
};

/// A view of a blob. What lies outside of it reads as empty or zero, so no content can lead a reader astray.
class Blob {
public:
    Blob() = default;

    /// The blob at the start of `bytes`; empty unless it is whole, intact and of this layout version.
    static Blob find(std::string_view bytes, Magic magic, uint32_t largest) noexcept {
        if (bytes.size() < sizeof(BlobHeader)) return {};
        const auto header = load<BlobHeader>(bytes.data());
        if (!header.file.is(magic) || header.size < sizeof header) return {};
        if (header.size > bytes.size() || header.size > largest) return {};
        const Blob blob({bytes.data(), header.size});
        return checksum(blob.summed_bytes()) == header.checksum ? blob : Blob();
    }
    /// For bytes that find() has accepted, or a BlobWriter made.
    explicit Blob(std::string_view bytes) noexcept : bytes_(bytes) {}

    explicit operator bool() const noexcept { return !bytes_.empty(); }
    std::string_view bytes() const noexcept { return bytes_; }
    std::string_view summed_bytes() const noexcept {
        return range(offsetof(BlobHeader, size), bytes_.size() - offsetof(BlobHeader, size));
    }
    BlobHeader header() const noexcept { return at<BlobHeader>(0); }

    template <typename Root>
    Root root() const noexcept {
        return at<Root>(sizeof(BlobHeader));
    }
    std::string_view operator[](Text text) const noexcept { return range(text.offset, text.count); }
    template <typename Item>
    Items<Item> operator[](Slice<Item> slice) const noexcept {
        return Items<Item>(range(slice.offset, slice.count * sizeof(Item)));
    }

private:
    std::string_view range(size_t offset, size_t size) const noexcept {
        if (offset > bytes_.size() || size > bytes_.size() - offset) return {};
        return {bytes_.data() + offset, size};
    }
    template <typename Object>
    Object at(size_t offset) const noexcept {
        const std::string_view bytes = range(offset, sizeof(Object));
        return bytes.empty() ? Object{} : load<Object>(bytes.data());
    }

    std::string_view bytes_;
};

/// Writes a blob into given memory, or only measures it if that is too small. Run the same steps twice.
class BlobWriter {
public:
    explicit BlobWriter(std::span<char> memory = {}) noexcept : memory_(memory) {}

    /// The first array is the root.
    template <typename Item>
    Slice<Item> reserve(size_t count) noexcept {
        const Slice<Item> slice{static_cast<uint32_t>(size_), static_cast<uint32_t>(count)};
        size_ += count * sizeof(Item);
        return slice;
    }
    template <typename Item>
    void set(Slice<Item> slice, size_t index, const Item& item) noexcept {
        static_assert(std::has_unique_object_representations_v<Item>, "padding would enter the checksum");
        put(slice.offset + index * sizeof item, &item, sizeof item);
    }
    Text add(std::string_view text) noexcept {
        const Text slice = reserve<char>(text.size());
        put(slice.offset, text.data(), text.size());
        return slice;
    }

    size_t size() const noexcept { return size_; }

    /// Completes the header. Empty if the memory was too small.
    Blob finish(Magic magic, uint32_t kind = 0) noexcept {
        if (size_ > memory_.size()) return {};
        const Blob blob({memory_.data(), size_});
        BlobHeader header{{magic}, 0, static_cast<uint32_t>(size_), kind};
        put(0, &header, sizeof header);
        header.checksum = checksum(blob.summed_bytes());
        put(0, &header, sizeof header);
        return blob;
    }

private:
    void put(size_t offset, const void* bytes, size_t size) noexcept {
        if (size == 0 || size > memory_.size() || offset > memory_.size() - size) return;
        std::memcpy(memory_.data() + offset, bytes, size);
    }

    std::span<char> memory_;
    size_t size_ = sizeof(BlobHeader);
};

}  // namespace furrow::shm
