#include "ctf/packed/compression.hpp"

#include <zstd.h>

#include <memory>

#include "os/error.hpp"
#include "text/quantity.hpp"

namespace furrow::ctf::packed {
namespace {

constexpr int level = 7;

size_t checked(size_t result) {
    if (ZSTD_isError(result) != 0) throw Error(std::string("zstd: ") + ZSTD_getErrorName(result));
    return result;
}

ZSTD_CCtx* compressor() {
    thread_local const std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> context(ZSTD_createCCtx(),
                                                                                    ZSTD_freeCCtx);
    if (!context) throw std::bad_alloc();
    return context.get();
}

}  // namespace

std::string compress(std::string_view bytes, std::span<const size_t> breaks) {
    // More than the header of a block takes.
    constexpr size_t bytes_per_break = 16;
    ZSTD_CCtx* const context = compressor();
    checked(ZSTD_CCtx_reset(context, ZSTD_reset_session_and_parameters));
    checked(ZSTD_CCtx_setParameter(context, ZSTD_c_compressionLevel, level));
    checked(ZSTD_CCtx_setParameter(context, ZSTD_c_checksumFlag, 1));
    checked(ZSTD_CCtx_setPledgedSrcSize(context, bytes.size()));
    std::string packed(ZSTD_compressBound(bytes.size()) + breaks.size() * bytes_per_break, '\0');
    ZSTD_outBuffer output{packed.data(), packed.size(), 0};
    ZSTD_inBuffer input{bytes.data(), 0, 0};
    const auto write_up_to = [&](size_t end, ZSTD_EndDirective directive) {
        input.size = end;
        if (checked(ZSTD_compressStream2(context, &output, &input, directive)) != 0)
            throw Error("zstd: the output exceeds its bound");
    };
    for (const size_t end : breaks) write_up_to(end, ZSTD_e_flush);
    write_up_to(bytes.size(), ZSTD_e_end);
    packed.resize(output.pos);
    return packed;
}

size_t estimate_compressed_size(std::string_view bytes) {
    thread_local io::ByteBuffer scratch;
    const size_t bound = ZSTD_compressBound(bytes.size());
    return checked(
        ZSTD_compressCCtx(compressor(), scratch.reserve(bound), bound, bytes.data(), bytes.size(), 1));
}

void decompress(std::string_view packed, size_t limit, io::ByteBuffer& bytes) {
    thread_local const std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> context(ZSTD_createDCtx(),
                                                                                    ZSTD_freeDCtx);
    if (!context) throw std::bad_alloc();
    const uint64_t size = ZSTD_getFrameContentSize(packed.data(), packed.size());
    if (size >= ZSTD_CONTENTSIZE_ERROR) throw Error("it is no frame of zstd with a size");
    if (size > limit) throw Error("it unpacks to more than the limit of " + text::format_size(limit));
    bytes.truncate(0);
    char* const start = bytes.reserve(size);
    bytes.commit(start +
                 checked(ZSTD_decompressDCtx(context.get(), start, size, packed.data(), packed.size())));
}

}  // namespace furrow::ctf::packed
