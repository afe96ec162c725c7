// The formats are those of the Linux Standard Base for .eh_frame, and of the Itanium C++ ABI's personality
// routines for the language-specific data. libdw reads the former's entries but not their addresses.

#include "patching/exception_tables.hpp"

#include <string>

#include "unwinding/bytes.hpp"

namespace furrow::patching {
namespace {

using unwinding::Bytes;

/// Bytes of the image that know their address as linked.
struct Table {
    Table(const CodeImage& image, uint64_t address) {
        const std::string_view rest = image.bytes_at(address);
        const auto start = reinterpret_cast<uintptr_t>(rest.data());
        bytes = {start, start + rest.size()};
        shift = start - address;
    }

    uint64_t address() const { return bytes.position() - shift; }
    /// 0 stays 0, whatever it would be relative to.
    uint64_t read_address(uint8_t encoding) {
        const uint64_t own = address();
        const uint64_t number = bytes.read_pointer(encoding & unwinding::format_bits);
        const bool is_relative = (encoding & unwinding::relation_bits) == unwinding::relative_to_itself;
        return is_relative && number != 0 ? own + number : number;
    }

    Bytes bytes{1, 0};
    uint64_t shift;
};

struct Encodings {
    uint8_t address = 0;
    uint8_t language_data = unwinding::omitted;
};

Encodings read_encodings(const CodeImage& image, uint64_t common_entry) {
    constexpr size_t longest_augmentation = 16;
    Bytes bytes = Table(image, common_entry).bytes;
    bytes.take(2 * sizeof(uint32_t));
    const auto version = bytes.read<uint8_t>();
    std::string letters;
    while (const char letter = letters.size() < longest_augmentation ? bytes.read<char>() : '\0')
        letters += letter;
    bytes.read_unsigned();
    bytes.read_signed();
    version == 1 ? bytes.read<uint8_t>() : bytes.read_unsigned();
    Encodings encodings;
    for (const char letter : letters) {
        if (letter == 'z') bytes.read_unsigned();
        if (letter == 'R') encodings.address = bytes.read<uint8_t>();
        if (letter == 'L') encodings.language_data = bytes.read<uint8_t>();
        if (letter == 'P') bytes.read_pointer(bytes.read<uint8_t>());
    }
    return encodings;
}

bool read_landing_pads(Table table, Range region, std::vector<uint64_t>& pads) {
    const auto base_encoding = table.bytes.read<uint8_t>();
    const uint64_t base =
        base_encoding == unwinding::omitted ? region.start : table.read_address(base_encoding);
    if (table.bytes.read<uint8_t>() != unwinding::omitted) table.bytes.read_unsigned();
    const auto encoding = static_cast<uint8_t>(table.bytes.read<uint8_t>() & unwinding::format_bits);
    Bytes sites = table.bytes.take(table.bytes.read_unsigned());
    for (uint64_t count = 0; sites.has_more() && count <= region.size(); ++count) {
        sites.read_pointer(encoding);
        sites.read_pointer(encoding);
        if (const uint64_t pad = sites.read_pointer(encoding); pad != 0) pads.push_back(base + pad);
        sites.read_unsigned();
    }
    return !sites.has_failed();
}

}  // namespace

DescribedCode read_exception_tables(const CodeImage& image) {
    DescribedCode described;
    Bytes index = Table(image, image.unwind_index).bytes;
    if (image.unwind_index == 0 || index.read<uint8_t>() != 1) return described;
    const auto frames_encoding = index.read<uint8_t>();
    if (index.read<uint8_t>() != unwinding::unsigned_32 ||
        index.read<uint8_t>() != unwinding::table_of_32_bit_offsets)
        return described;
    index.read_pointer(frames_encoding);
    for (auto left = index.read<uint32_t>(); left != 0 && index.has_more(); --left) {
        index.read<int32_t>();
        Table entry(image, image.unwind_index + static_cast<uint64_t>(index.read<int32_t>()));
        entry.bytes = entry.bytes.take(entry.bytes.read<uint32_t>());
        const uint64_t link = entry.address();
        const Encodings encodings = read_encodings(image, link - entry.bytes.read<uint32_t>());
        Range region{entry.read_address(encodings.address)};
        region.end = region.start + entry.bytes.read_pointer(encodings.address & unwinding::format_bits);
        uint64_t language_data = 0;
        if (encodings.language_data != unwinding::omitted && entry.bytes.read_unsigned() != 0)
            language_data = entry.read_address(encodings.language_data);
        if (entry.bytes.has_failed() || region.end <= region.start ||
            region.size() > image.bytes_at(region.start).size())
            continue;
        if (language_data == 0 || read_landing_pads({image, language_data}, region, described.landing_pads))
            described.regions.push_back(region);
    }
    return described;
}

}  // namespace furrow::patching
