#include "symbols/compression.hpp"

#include <lzma.h>
#include <zstd.h>

#include <memory>

#include "os/error.hpp"

namespace furrow::symbols {
namespace {

constexpr size_t largest_unpacked = size_t{1} << 32U;
constexpr size_t piece_size = 1 << 16;

/// The result grows with what has really been unpacked, as the size that a header states may be wrong.
void append_piece(std::string& bytes, const char* piece, size_t size, const std::string& what) {
    if (bytes.size() + size > largest_unpacked) throw Error(what + " unpacks to more than 4 GiB");
    bytes.append(piece, size);
}

}  // namespace

std::string unpack_zstd(std::string_view packed, const std::string& what) {
    const std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> stream(ZSTD_createDCtx(), ZSTD_freeDCtx);
    if (!stream) throw std::bad_alloc();
    ZSTD_inBuffer input{packed.data(), packed.size(), 0};
    std::string bytes;
    char piece[piece_size];
    // Linkers that compress in parallel write several frames.
    for (size_t awaited = 1; awaited != 0 || input.pos < input.size;) {
        ZSTD_outBuffer output{piece, sizeof piece, 0};
        awaited = ZSTD_decompressStream(stream.get(), &output, &input);
        if (ZSTD_isError(awaited) != 0)
            throw Error(what + " has damaged zstd data: " + ZSTD_getErrorName(awaited));
        if (awaited != 0 && input.pos == input.size && output.pos < output.size)
            throw Error(what + " has zstd data that is cut short");
        append_piece(bytes, piece, output.pos, what);
    }
    return bytes;
}

std::string unpack_xz(std::string_view packed, const std::string& what) {
    lzma_stream stream{};
    const std::unique_ptr<lzma_stream, decltype(&lzma_end)> owner(&stream, lzma_end);
    lzma_ret status = lzma_stream_decoder(&stream, largest_unpacked, 0);
    stream.next_in = reinterpret_cast<const uint8_t*>(packed.data());
    stream.avail_in = packed.size();
    std::string bytes;
    char piece[piece_size];
    while (status == LZMA_OK) {
        stream.next_out = reinterpret_cast<uint8_t*>(piece);
        stream.avail_out = sizeof piece;
        status = lzma_code(&stream, LZMA_FINISH);
        append_piece(bytes, piece, sizeof piece - stream.avail_out, what);
    }
    if (status != LZMA_STREAM_END)
        throw Error(what + " has damaged xz data at byte " + std::to_string(stream.total_in));
    return bytes;
}

}  // namespace furrow::symbols
