#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

// The numbers of the packed format, which docs/packed-traces.md specifies.
namespace furrow::ctf::packed {

/// A file starts with it and the version, and ends with the directory's offset and it.
constexpr std::string_view magic =
    "\x89"
    "FURROW\n";
constexpr uint8_t version = 1;
constexpr size_t header_size = magic.size() + 1;
constexpr size_t trailer_size = 8 + magic.size();
constexpr std::string_view extension = ".furrow";
/// The member that holds the answers about addresses. Readers of CTF pass over hidden files.
constexpr std::string_view symbols_name = ".furrow-symbols";

constexpr uint64_t max_total_size = uint64_t{4} << 40U;
constexpr size_t max_members = 1'000'000;
constexpr size_t max_name_size = 1024;
constexpr size_t max_directory_size = size_t{256} << 20U;
constexpr size_t max_symbols_size = size_t{1} << 30U;
/// Of the file's bytes that one frame stands for.
constexpr size_t max_frame_size = size_t{1} << 20U;
/// Of either part of a frame, compressed or not.
constexpr size_t max_part_size = 32 * max_frame_size;
constexpr size_t group_count = 64;

/// A field of a record, or any other run of bytes in it.
struct Piece {
    /// In bytes, of a little-endian number. Zero for bytes whose count differs from record to record.
    uint8_t width = 0;
    /// The number's low `shift` bits are `constant`, as an event's id is below its time.
    uint8_t shift = 0;
    /// Pieces of one group may predict each other: the address that is freed is often the one just allocated.
    uint8_t group = 0;
    uint64_t constant = 0;

    auto operator<=>(const Piece&) const = default;  // NOLINT(modernize-use-nullptr): it misreads the 0
};

/// What a record is made of.
using Shape = std::vector<Piece>;

/// How the numbers of a column are stored.
enum class Coding : uint8_t {
    /// Their excess over the least.
    plain,
    /// Their differences from the one before.
    delta,
    /// Their differences from the latest number of the group, in whichever column that was.
    shared_delta,
    /// The distinct ones, then indexes of those.
    dictionary,
    /// How far back in the group each was last seen, then the differences between those that were not.
    recent,
};

/// How many numbers of each group the coding `recent` can reach.
constexpr uint32_t history_size = 1U << 12U;

}  // namespace furrow::ctf::packed
