#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

// LTTng's packet index: a header, then one entry per packet of the stream file. Numbers are big-endian.
namespace furrow::ctf {

struct IndexEntry {
    /// In bytes, from the start of the stream file.
    uint64_t offset = 0;
    uint64_t packet_bits = 0;
    uint64_t content_bits = 0;
    uint64_t timestamp_begin = 0;
    uint64_t timestamp_end = 0;
    uint64_t events_discarded = 0;
    uint64_t stream_class_id = 0;
    // Version 1.0 ends here.
    uint64_t stream_id = 0;
    uint64_t sequence_number = 0;
};

constexpr size_t index_header_size = 16;
/// In version 1.1, which is the one written.
constexpr size_t index_entry_size = 72;

/// "DIR/index/NAME.idx" for "DIR/NAME".
std::filesystem::path index_path(const std::filesystem::path& stream_file);

std::string encode_index_header();
std::string encode_index_entry(const IndexEntry& entry);

/// The size of the entries that follow, if `bytes` starts with the header of a known version.
std::optional<size_t> decode_index_header(std::string_view bytes);
/// Members for which `bytes` is too short are zero.
IndexEntry decode_index_entry(std::string_view bytes);

}  // namespace furrow::ctf
