#include "ctf/reader/field.hpp"

#include <algorithm>
#include <cmath>

#include "io/byte_buffer.hpp"

namespace furrow::ctf {
namespace {

void append_utf8(std::string& text, char32_t code) {
    if ((code >= 0xD800 && code <= 0xDFFF) || code > 0x10FFFF) code = 0xFFFD;
    const unsigned following = code < 0x80 ? 0 : code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
    constexpr unsigned leads[] = {0, 0xC0, 0xE0, 0xF0};
    text += static_cast<char>(leads[following] | code >> (6 * following));
    for (unsigned left = following; left-- > 0;)
        text += static_cast<char>(0x80U | (code >> (6 * left) & 0x3FU));
}

}  // namespace

uint64_t Field::unusual_bits(const Node& node, uint64_t cell, uintptr_t origin, uint64_t shift) {
    if (node.storage == Node::Storage::resolved) return cell;
    const uint64_t position = cell + node.offset + shift;
    const char* bytes = reinterpret_cast<const char*>(origin + position / 8);
    const uint64_t first = io::load_little_endian(bytes);
    const uint64_t ninth = static_cast<unsigned char>(bytes[8]);
    const unsigned skipped = position % 8;
    uint64_t value = node.type->byte_order == ByteOrder::little
                         ? (first >> skipped | ninth << 1U << (63 - skipped)) << node.spare_bits
                         : __builtin_bswap64(first) << skipped | ninth >> (8 - skipped);
    value >>= node.spare_bits;
    if (!node.type->reversed_bits) return value;
    uint64_t reversed = 0;
    for (unsigned bit = 0; bit < node.type->bits; ++bit) reversed = reversed << 1U | (value >> bit & 1U);
    return reversed;
}

double Field::half_precision(uint64_t bits) {
    const int exponent = static_cast<int>(bits >> 10U & 31U);
    const auto fraction = static_cast<double>(bits & 1023U);
    const double magnitude = exponent == 31  ? (fraction == 0 ? INFINITY : NAN)
                             : exponent == 0 ? std::ldexp(fraction, -24)
                                             : std::ldexp(fraction + 1024, exponent - 25);
    return (bits & 0x8000U) != 0 ? -magnitude : magnitude;
}

std::string_view Field::transcode(std::string_view stored, Encoding encoding, std::string& scratch) {
    const size_t width = unit_bytes(encoding);
    const bool is_big = encoding == Encoding::utf16be || encoding == Encoding::utf32be;
    const auto unit = [&](size_t at) {
        char32_t code = 0;
        for (size_t byte = 0; byte < width && at + width <= stored.size(); ++byte) {
            code = code << 8U | static_cast<unsigned char>(stored[at + (is_big ? byte : width - 1 - byte)]);
        }
        return code;
    };
    scratch.clear();
    for (size_t at = 0; unit(at) != 0; at += width) {
        char32_t code = unit(at);
        if (width == 2 && code >> 10U == 0xD800 >> 10U && unit(at + 2) >> 10U == 0xDC00 >> 10U) {
            at += 2;
            code = 0x10000 + ((code & 1023U) << 10U | (unit(at) & 1023U));
        }
        append_utf8(scratch, code);
    }
    scratch.append(io::ByteBuffer::slack, '\0');
    return {scratch.data(), scratch.size() - io::ByteBuffer::slack};
}

Field Field::member(std::string_view name) const {
    const Node* inner = node_ == nullptr ? nullptr : find_member(*node_, name);
    return inner == nullptr ? Field() : member(*inner);
}

const Node* find_member(const Node& structure, std::string_view name) {
    if (structure.kind != Kind::structure) return nullptr;
    for (const Node& child : structure.children) {
        if (child.name == name) return &child;
    }
    return nullptr;
}

bool applies(const Mapping& mapping, Kind kind, uint64_t value) {
    return std::any_of(mapping.ranges.begin(), mapping.ranges.end(), [&](const Range& range) {
        return kind == Kind::integer ? range.contains(value)
                                     : value >> range.lower << (63 - (range.upper - range.lower)) != 0;
    });
}

}  // namespace furrow::ctf
