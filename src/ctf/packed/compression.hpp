#pragma once

#include <span>
#include <string>
#include <string_view>

#include "io/byte_buffer.hpp"

namespace furrow::ctf::packed {

/// One frame of zstd, with its size and a checksum. A block ends at each of `breaks`, which are rising
/// offsets, so that what follows gets codes of its own.
std::string compress(std::string_view bytes, std::span<const size_t> breaks = {});
/// Quickly, to compare codings.
size_t estimate_compressed_size(std::string_view bytes);
/// Throws an Error if it is damaged, or unpacks to more than `limit` bytes.
void decompress(std::string_view packed, size_t limit, io::ByteBuffer& bytes);

}  // namespace furrow::ctf::packed
