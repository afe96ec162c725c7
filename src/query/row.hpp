#pragma once

#include <bit>
#include <cstring>
#include <span>
#include <string>
#include <string_view>

#include "io/byte_buffer.hpp"

// Rows as they pass from a scan to whoever reads it. Each is a header, a tag for each cell, a word for each
// cell, and the bytes that some of those words point to.
namespace furrow::query {

struct Cell {
    /// The bytes of a list are a word for each element.
    enum class Tag : uint8_t { null, signed_integer, unsigned_integer, real, text, blob, list };

    Tag tag = Tag::null;
    uint64_t bits = 0;
    std::string_view bytes = {};

    static Cell of(std::signed_integral auto number) {
        return {Tag::signed_integer, static_cast<uint64_t>(int64_t{number})};
    }
    static Cell of(std::unsigned_integral auto number) { return {Tag::unsigned_integer, number}; }
    static Cell of(double number) { return {Tag::real, std::bit_cast<uint64_t>(number)}; }
    static Cell of(std::string_view text) { return {Tag::text, 0, text}; }

    bool is_number() const { return tag >= Tag::signed_integer && tag <= Tag::real; }
    /// It holds every value of the three exactly.
    long double number() const {
        if (tag == Tag::real) return std::bit_cast<double>(bits);
        return tag == Tag::signed_integer ? static_cast<long double>(static_cast<int64_t>(bits))
                                          : static_cast<long double>(bits);
    }
};

struct RowHeader {
    /// Unique in its table, and the same in each scan.
    uint64_t id;
    /// In bytes, with the header.
    uint64_t size;
};

/// io::ByteBuffer::slack bytes can be read after a row.
class RowView {
public:
    RowView() = default;
    RowView(const char* bytes, size_t cells) : bytes_(bytes), cells_(cells) {}

    explicit operator bool() const { return bytes_ != nullptr; }
    uint64_t id() const { return io::load_little_endian(bytes_); }
    size_t size() const { return io::load_little_endian(bytes_ + offsetof(RowHeader, size)); }

    [[gnu::always_inline]] Cell operator[](size_t index) const {
        const auto tag = static_cast<Cell::Tag>(bytes_[sizeof(RowHeader) + index]);
        const uint64_t word = io::load_little_endian(bytes_ + sizeof(RowHeader) + cells_ + 8 * index);
        if (tag < Cell::Tag::text) return {tag, word};
        return {tag, 0, {bytes_ + (word >> 32U), word & UINT32_MAX}};
    }

private:
    const char* bytes_ = nullptr;
    size_t cells_ = 0;
};

/// A test that a scan applies early. Whoever asks for it tests again, so it may let more pass.
struct Comparison {
    enum class Operator : uint8_t { equal, unequal, less, less_or_equal, greater, greater_or_equal };

    /// Among the cells of a row.
    size_t index = 0;
    Operator operation = Operator::equal;
    /// A number, or else `text` is what it is compared with.
    Cell number = {};
    std::string text = {};

    /// False for null. True if one is a number and the other is not.
    bool allows(const Cell& cell) const;
};

/// Appends one row to a buffer. Cells that are not set are null.
class RowWriter {
public:
    [[gnu::always_inline]] RowWriter(io::ByteBuffer& buffer, size_t cells, uint64_t id)
        : buffer_(buffer), start_(buffer.size()), cells_(cells) {
        const size_t size = sizeof(RowHeader) + 9 * cells;
        char* const row = buffer.reserve(size);
        std::memcpy(row, &id, sizeof id);
        size_t cleared = 0;
        do {
            std::memset(row + sizeof(RowHeader) + cleared, 0, 16);
        } while ((cleared += 16) < cells);
        buffer.commit(row + size);
    }

    [[gnu::always_inline]] void set(size_t index, const Cell& cell) {
        if (cell.tag < Cell::Tag::text) return store(index, cell.tag, cell.bits);
        set_bytes(index, cell.tag, [&](io::ByteBuffer& buffer) { buffer.append(cell.bytes); });
    }

    /// `append(buffer)` adds the cell's bytes.
    template <typename Append>
    [[gnu::always_inline]] void set_bytes(size_t index, Cell::Tag tag, const Append& append) {
        const size_t first = buffer_.size();
        append(buffer_);
        if (buffer_.size() - start_ > max_row_size) [[unlikely]]
            refuse_size();
        store(index, tag, (first - start_) << 32U | (buffer_.size() - first));
    }

    RowView view() const { return {buffer_.data() + start_, cells_}; }

    /// Takes the row back unless all the comparisons allow it.
    [[gnu::always_inline]] void finish(std::span<const Comparison> comparisons) {
        const uint64_t size = buffer_.size() - start_;
        std::memcpy(buffer_.data() + start_ + offsetof(RowHeader, size), &size, sizeof size);
        for (const Comparison& comparison : comparisons) {
            if (!comparison.allows(view()[comparison.index])) return buffer_.truncate(start_);
        }
    }

private:
    /// Three times this, as a replacement for bytes that are no UTF-8 may take, still fits Arrow's offsets.
    static constexpr size_t max_row_size = size_t{512} << 20U;

    [[noreturn]] static void refuse_size();

    [[gnu::always_inline]] void store(size_t index, Cell::Tag tag, uint64_t word) {
        char* const tags = buffer_.data() + start_ + sizeof(RowHeader);
        tags[index] = static_cast<char>(tag);
        std::memcpy(tags + cells_ + 8 * index, &word, sizeof word);
    }

    io::ByteBuffer& buffer_;
    size_t start_;
    size_t cells_;
};

}  // namespace furrow::query
