#pragma once

#include <string_view>
#include <vector>

#include "ctf/packed/format.hpp"
#include "io/byte_buffer.hpp"

namespace furrow::ctf::packed {

/// Gives `bytes` the `size` bytes that an uncompressed body stands for. Throws an Error if it stands for
/// anything else. Time and memory are in proportion to `size`, which is at most max_frame_size.
void decode_body(std::string_view body, size_t size, io::ByteBuffer& bytes);

}  // namespace furrow::ctf::packed
