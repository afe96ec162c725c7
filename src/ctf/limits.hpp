#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

// What the reader refuses. Each is far above what tracers write, and docs/reading.md lists them.
namespace furrow::ctf::limits {

constexpr uint64_t metadata_bytes = uint64_t{256} << 20;
/// In one declaration of TSDL, or one fragment of CTF 2, all of which is in memory at once. JSON's
/// punctuation does not count.
constexpr size_t tokens = 2'000'000;
/// Of types within types.
constexpr size_t nesting = 100;
constexpr size_t members = 65'536;
/// In bits.
constexpr uint64_t alignment = uint64_t{1} << 30;
constexpr uint64_t event_bytes = uint64_t{256} << 20;
/// The numbers that locate the fields of one event: about two for each array element that varies in size.
constexpr uint64_t cells = uint64_t{1} << 22;
/// Array elements in one event that take no space.
constexpr uint64_t empty_elements = 65'536;

/// What metadata may declare in all. A class of events, streams or clocks counts as several fields.
constexpr size_t all_fields = 2'000'000;
constexpr size_t fields_per_class = 4;

/// How many fields and labels metadata may hold once its aliases are expanded.
constexpr size_t fields(size_t metadata_size) {
    return std::min(100'000 + metadata_size / 2, 2 * all_fields);
}

}  // namespace furrow::ctf::limits
