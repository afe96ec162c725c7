#include "ctf/packed/frame_encoder.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <optional>

#include "ctf/packed/compression.hpp"
#include "io/byte_reader.hpp"

namespace furrow::ctf::packed {
namespace {

using Numbers = std::vector<uint64_t>;

/// In bytes. A shorter run does not pay for codes of its own.
constexpr size_t shortest_block = 200;

/// Remembers a number for each of many keys. Of two keys in one slot the later wins, which costs only size.
class LossyMap {
public:
    static constexpr uint32_t none = UINT32_MAX;

    explicit LossyMap(size_t keys) : slots_(std::bit_ceil(4 * keys + 2)) {}

    uint32_t find(uint64_t key) { return slot_of(key).key == key ? slot_of(key).value : none; }
    void set(uint64_t key, uint32_t value) { slot_of(key) = {key, value}; }

private:
    struct Slot {
        uint64_t key = 0;
        uint32_t value = none;
    };

    Slot& slot_of(uint64_t key) { return slots_[key * 0x9E37'79B9'7F4A'7C15 >> 32U & (slots_.size() - 1)]; }

    std::vector<Slot> slots_;
};

/// Bytes on their way to zstd.
struct Stream {
    std::string bytes;
    std::vector<size_t> breaks;

    void append_block(std::string_view block) {
        if (block.size() >= shortest_block && (breaks.empty() || breaks.back() != bytes.size()))
            breaks.push_back(bytes.size());
        bytes += block;
        if (block.size() >= shortest_block) breaks.push_back(bytes.size());
    }

    void append(const Stream& other) {
        for (const size_t place : other.breaks) breaks.push_back(bytes.size() + place);
        bytes += other.bytes;
    }

    size_t cost() const {
        size_t sum = 0, start = 0;
        for (const size_t end : breaks) {
            const std::string_view block = std::string_view(bytes).substr(start, end - start);
            sum += block.size() < shortest_block ? block.size() : estimate_compressed_size(block);
            start = end;
        }
        return sum + bytes.size() - start;
    }
};

/// Writes the lowest byte of each number, then the next of each, for as long as any has more.
void write_planes(Numbers numbers, bool are_signed, Stream& out) {
    uint64_t all = 0;
    for (const uint64_t number : numbers) all |= number;
    const unsigned scale = all == 0 ? 0 : std::countr_zero(all);
    all = 0;
    for (uint64_t& number : numbers) {
        const int64_t scaled = static_cast<int64_t>(number) >> scale;
        number = are_signed ? static_cast<uint64_t>(scaled) << 1U ^ static_cast<uint64_t>(scaled >> 63U)
                            : number >> scale;
        all |= number;
    }
    const auto planes = static_cast<unsigned>(std::bit_width(all) + 7) / 8;
    out.bytes += static_cast<char>(scale);
    out.bytes += static_cast<char>(planes);
    std::string plane(numbers.size(), '\0');
    for (unsigned byte = 0; byte < planes; ++byte) {
        for (size_t index = 0; index < numbers.size(); ++index)
            plane[index] = static_cast<char>(numbers[index] >> 8 * byte);
        out.append_block(plane);
    }
}

void write_plain(Numbers numbers, Stream& out) {
    const uint64_t least = numbers.empty() ? 0 : std::ranges::min(numbers);
    for (uint64_t& number : numbers) number -= least;
    io::append_leb128(out.bytes, least);
    write_planes(std::move(numbers), false, out);
}

void write_deltas(Numbers numbers, Stream& out) {
    uint64_t previous = numbers.empty() ? 0 : numbers[0];
    io::append_leb128(out.bytes, previous);
    for (uint64_t& number : numbers) number -= std::exchange(previous, number);
    write_planes(std::move(numbers), true, out);
}

void write_dictionary(Numbers numbers, Stream& out) {
    LossyMap indexes(numbers.size());
    Numbers entries;
    for (uint64_t& number : numbers) {
        if (indexes.find(number) == LossyMap::none) {
            indexes.set(number, static_cast<uint32_t>(entries.size()));
            entries.push_back(number);
        }
        number = indexes.find(number);
    }
    io::append_leb128(out.bytes, entries.size());
    write_deltas(std::move(entries), out);
    write_planes(std::move(numbers), false, out);
}

struct Column {
    /// Of a piece without a width, the lengths.
    Numbers values;
    // Both are empty unless the piece has a width.
    Numbers shared_deltas;
    /// Zero for a number that is not in the group's history.
    Numbers distances;
    std::string bytes;
};

void write_as(Coding coding, const Column& column, Stream& out) {
    out.bytes += static_cast<char>(coding);
    switch (coding) {
        case Coding::plain: return write_plain(column.values, out);
        case Coding::delta: return write_deltas(column.values, out);
        case Coding::dictionary: return write_dictionary(column.values, out);
        case Coding::shared_delta: {
            Numbers rest = column.shared_deltas;
            io::append_leb128(out.bytes, std::exchange(rest[0], 0));
            return write_planes(std::move(rest), true, out);
        }
        case Coding::recent: {
            Numbers unseen;
            for (size_t index = 0; index < column.values.size(); ++index) {
                if (column.distances[index] == 0) unseen.push_back(column.values[index]);
            }
            write_planes(column.distances, false, out);
            return write_deltas(std::move(unseen), out);
        }
    }
}

void write_column(const Column& column, Stream& out) {
    if (std::ranges::adjacent_find(column.values, std::not_equal_to()) == column.values.end())
        return write_as(Coding::plain, column, out);
    const bool repeats = std::ranges::count(column.distances, 0) * 10 < std::ssize(column.distances) * 9;
    std::optional<Stream> best;
    size_t least = SIZE_MAX;
    for (const Coding coding :
         {Coding::delta, Coding::shared_delta, Coding::plain, Coding::dictionary, Coding::recent}) {
        const bool has_group = !column.distances.empty();
        if ((coding == Coding::shared_delta && !has_group) || (coding == Coding::recent && !repeats) ||
            (coding == Coding::dictionary && has_group && !repeats))
            continue;
        Stream candidate;
        write_as(coding, column, candidate);
        if (const size_t cost = candidate.cost(); cost < least) {
            least = cost;
            best = std::move(candidate);
        }
    }
    out.append(*best);
}

/// By shape and piece.
std::vector<std::vector<Column>> split_into_columns(const SplitFrame& frame) {
    struct Group {
        uint64_t latest = 0;
        uint32_t count = 0;
        LossyMap places{history_size};
    };
    std::array<std::optional<Group>, group_count> groups;
    std::vector<std::vector<Column>> columns;
    columns.reserve(frame.shapes.size());
    for (const Shape& shape : frame.shapes) columns.emplace_back(shape.size());
    const char* next = frame.bytes.data();
    auto length = frame.lengths.begin();
    for (const uint32_t shape : frame.records) {
        Column* column = columns[shape].data();
        for (const Piece& piece : frame.shapes[shape]) {
            if (piece.width == 0) {
                column->values.push_back(*length);
                column++->bytes.append(next, *length);
                next += *length++;
                continue;
            }
            uint64_t value = 0;
            std::memcpy(&value, std::exchange(next, next + piece.width), piece.width);
            value >>= piece.shift;
            Group& group = groups[piece.group] ? *groups[piece.group] : groups[piece.group].emplace();
            const uint32_t place = group.places.find(value);
            column->distances.push_back(
                place != LossyMap::none && group.count - place <= history_size ? group.count - place : 0);
            group.places.set(value, group.count++);
            column->shared_deltas.push_back(value - std::exchange(group.latest, value));
            column++->values.push_back(value);
        }
    }
    return columns;
}

}  // namespace

EncodedFrame encode_frame(const SplitFrame& frame) {
    static_assert(std::endian::native == std::endian::little);
    std::string heads;
    for (const SplitFrame::Head& head : frame.heads) {
        io::append_leb128(heads, head.offset);
        io::append_counted(heads, std::string_view(frame.bytes).substr(head.offset, head.size));
    }

    Stream out;
    io::append_leb128(out.bytes, frame.shapes.size());
    io::append_leb128(out.bytes, frame.records.size());
    write_plain({frame.records.begin(), frame.records.end()}, out);
    const std::vector<std::vector<Column>> columns = split_into_columns(frame);
    for (size_t shape = 0; shape < frame.shapes.size(); ++shape) {
        io::append_leb128(out.bytes, frame.shapes[shape].size());
        const Column* column = columns[shape].data();
        for (const Piece& piece : frame.shapes[shape]) {
            for (const uint64_t number :
                 {uint64_t{piece.width}, uint64_t{piece.shift}, uint64_t{piece.group}, piece.constant})
                io::append_leb128(out.bytes, number);
            write_column(*column, out);
            out.append_block(column++->bytes);
        }
    }
    return {std::move(heads), std::move(out.bytes), std::move(out.breaks)};
}

}  // namespace furrow::ctf::packed
