#include "ctf/metadata/metadata.hpp"

#include <fmt/core.h>

#include <cstring>

#include "ctf/ctf2_names.hpp"
#include "ctf/limits.hpp"
#include "text/quantity.hpp"

namespace furrow::ctf {
namespace {

constexpr std::string_view little_endian_magic = "\x57\x1D\xD1\x75";
constexpr std::string_view big_endian_magic = "\x75\xD1\x1D\x57";
constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";

// The header of a metadata packet. Version 2 adds three reserved bytes and the header's own size.
constexpr size_t uuid_at = 4;
constexpr size_t content_bits_at = 24;
constexpr size_t packet_bits_at = 28;
constexpr size_t schemes_at = 32;
constexpr size_t version_at = 35;
constexpr size_t header_bits_at = 40;
constexpr size_t header_size_1 = 37;
constexpr size_t header_size_2 = 44;

uint32_t word_at(std::string_view packet, size_t offset) {
    uint32_t word = 0;
    std::memcpy(&word, packet.data() + offset, sizeof word);
    const ByteOrder order = packet.starts_with(big_endian_magic) ? ByteOrder::big : ByteOrder::little;
    return order == native_byte_order ? word : __builtin_bswap32(word);
}

/// Appends the text of the packet at the start of `rest`, and returns the packet's size.
size_t unwrap_packet(std::string_view first, std::string_view rest, std::string& text) {
    if (rest.size() < header_size_1) throw Error("the file ends within a packet's header");
    if (rest.substr(0, uuid_at) != first.substr(0, uuid_at)) throw Error("the packet has no magic number");
    const unsigned major = static_cast<unsigned char>(rest[version_at]);
    const unsigned minor = static_cast<unsigned char>(rest[version_at + 1]);
    if (!(major == 1 && minor == 8) && !(major == 2 && minor == 0)) {
        throw Error(fmt::format("the packet is of CTF {}.{}, not of 1.8 or 2.0", major, minor));
    }
    const size_t header_size = major == 2 ? header_size_2 : header_size_1;
    if (rest.size() < header_size) throw Error("the file ends within a packet's header");
    if (major == 2 && word_at(rest, header_bits_at) != header_size * 8)
        throw Error("the header's size is wrong");
    if (rest.substr(uuid_at, 16) != first.substr(uuid_at, 16)) throw Error("the packet is of another trace");
    if (rest.substr(schemes_at, 3).find_first_not_of('\0') != std::string_view::npos) {
        throw Error("compressed, encrypted and checksummed packets are not supported");
    }
    const size_t content_bits = word_at(rest, content_bits_at);
    const size_t packet_bits = word_at(rest, packet_bits_at);
    if (content_bits < header_size * 8 || content_bits > packet_bits ||
        (content_bits | packet_bits) % 8 != 0) {
        throw Error(
            fmt::format("a packet of {} bits cannot have a content of {}", packet_bits, content_bits));
    }
    text += rest.substr(header_size, content_bits / 8 - header_size);
    if (content_bits / 8 > rest.size()) throw Error("the file ends within the packet");
    return packet_bits / 8;
}

std::string unwrap_packets(std::string_view bytes, Metadata& outcome) {
    std::string text;
    // Less than a magic number at the end is what an editor adds, not a packet.
    for (size_t offset = 0; offset <= bytes.size() - uuid_at;) {
        try {
            offset += unwrap_packet(bytes, bytes.substr(offset), text);
        } catch (const Error& error) {
            if (!outcome.add_fault(fmt::format("offset {}: {}", offset, error.what()))) break;
            offset = bytes.find(bytes.substr(0, uuid_at), offset + 1);
        }
    }
    return text;
}

Metadata parse_text(std::string_view text) {
    if (text.starts_with(byte_order_mark)) text.remove_prefix(byte_order_mark.size());
    // Some tracers write the terminator of their string, or pad the file.
    text = text.substr(0, text.find_last_not_of('\0') + 1);
    const size_t start = text.find_first_not_of(" \t\r\n");
    if (start == std::string_view::npos) return {std::nullopt, {"the metadata is empty"}};
    if (text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF")) {
        return {std::nullopt, {"the metadata is in UTF-16; save it as UTF-8"}};
    }
    return text[start] == record_separator || text[start] == '{' ? parse_ctf2(text) : parse_tsdl(text);
}

}  // namespace

bool Metadata::add_fault(std::string fault) {
    constexpr size_t max_faults = 20;
    if (faults.size() < max_faults) faults.push_back(std::move(fault));
    return faults.size() < max_faults;
}

Metadata parse_metadata(std::string_view bytes) {
    if (!bytes.starts_with(little_endian_magic) && !bytes.starts_with(big_endian_magic))
        return parse_text(bytes);
    Metadata outcome;
    const std::string text = unwrap_packets(bytes, outcome);
    if (text.empty() && !outcome.faults.empty()) return outcome;
    Metadata parsed = parse_text(text);
    parsed.faults.insert(parsed.faults.begin(), outcome.faults.begin(), outcome.faults.end());
    return parsed;
}

void FieldBudget::charge(size_t count) {
    if (count > left_)
        throw Error("the metadata expands to too many fields; the limit is " + text::format_count(limit_));
    left_ -= count;
}

void FieldBudget::charge(const FieldClass& type, size_t depth) {
    check_nesting(depth);
    // A field costs about as much memory as this many bytes of names.
    constexpr size_t bytes_per_field = 128;
    size_t bytes = bytes_per_field;
    for (const Member& member : type.members)
        bytes += member.name.size() + member.selected_by.size() * sizeof(Range);
    for (const Mapping& mapping : type.mappings)
        bytes += mapping.label.size() + (mapping.ranges.size() + 1) * sizeof(Range);
    for (const std::string& name : type.location.path) bytes += sizeof(std::string) + name.size();
    charge(bytes / bytes_per_field);
    for (const Member& member : type.members) charge(member.type, depth + 1);
}

void check_tokens(size_t count) {
    if (count > limits::tokens)
        throw Error("one declaration is longer than the limit of " + text::count_of(limits::tokens, "token"));
}

void check_nesting(size_t depth) {
    if (depth > limits::nesting)
        throw Error(fmt::format("types nest deeper than {} levels", limits::nesting));
}

}  // namespace furrow::ctf
