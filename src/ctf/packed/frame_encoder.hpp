#pragma once

#include <string>
#include <vector>

#include "ctf/packed/format.hpp"

namespace furrow::ctf::packed {

/// A part of a file, and how it divides into records. Any division gives the same bytes back; one that
/// follows the fields packs them best.
struct SplitFrame {
    struct Head {
        uint32_t offset;
        uint32_t size;
    };

    std::string bytes;
    std::vector<Shape> shapes;
    /// Indexes of `shapes`.
    std::vector<uint32_t> records;
    /// Of each piece without a width, in order. None is zero.
    std::vector<uint32_t> lengths;
    /// The headers of packets, which can be read without the rest.
    std::vector<Head> heads;
};

/// Its parts, uncompressed.
struct EncodedFrame {
    std::string heads;
    std::string body;
    /// As compress() takes them.
    std::vector<size_t> breaks;
};

/// The pieces' constants must be those of the bytes.
EncodedFrame encode_frame(const SplitFrame& frame);

}  // namespace furrow::ctf::packed
