#include "ctf/index.hpp"

#include "os/big_endian.hpp"

namespace furrow::ctf {
namespace {

constexpr uint32_t index_magic = 0xC1F1DCC1;
constexpr size_t smallest_entry_size = 56;
constexpr size_t largest_entry_size = 4096;

constexpr uint64_t IndexEntry::*stored_members[] = {
    &IndexEntry::offset,          &IndexEntry::packet_bits,   &IndexEntry::content_bits,
    &IndexEntry::timestamp_begin, &IndexEntry::timestamp_end, &IndexEntry::events_discarded,
    &IndexEntry::stream_class_id, &IndexEntry::stream_id,     &IndexEntry::sequence_number};
static_assert(std::size(stored_members) * 8 == index_entry_size);

uint64_t take(std::string_view& bytes, size_t size) {
    if (bytes.size() < size) return 0;
    const uint64_t value = os::from_big_endian(bytes.substr(0, size));
    bytes.remove_prefix(size);
    return value;
}

}  // namespace

std::filesystem::path index_path(const std::filesystem::path& stream_file) {
    return stream_file.parent_path() / "index" / (stream_file.filename().string() + ".idx");
}

std::string encode_index_header() {
    std::string bytes;
    for (const uint32_t word : {index_magic, 1U, 1U, uint32_t{index_entry_size}})
        bytes += os::to_big_endian(word, 4);
    return bytes;
}

std::string encode_index_entry(const IndexEntry& entry) {
    std::string bytes;
    for (const auto member : stored_members) bytes += os::to_big_endian(entry.*member, 8);
    return bytes;
}

std::optional<size_t> decode_index_header(std::string_view bytes) {
    const uint64_t magic = take(bytes, 4);
    const uint64_t major = take(bytes, 4);
    if (magic != index_magic || major != 1) return std::nullopt;
    take(bytes, 4);  // A later minor version only adds members.
    const size_t entry_size = take(bytes, 4);
    if (entry_size < smallest_entry_size || entry_size > largest_entry_size) return std::nullopt;
    return entry_size;
}

IndexEntry decode_index_entry(std::string_view bytes) {
    IndexEntry entry;
    for (const auto member : stored_members) entry.*member = take(bytes, 8);
    return entry;
}

}  // namespace furrow::ctf
