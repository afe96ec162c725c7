#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#if defined(__x86_64__)
#include <emmintrin.h>
#else
#include <arm_neon.h>
#endif

// Sixteen bytes at a time, with the instructions that every processor of the architecture has.
namespace furrow::os {

using Bytes16 = unsigned char __attribute__((vector_size(16)));

/// Loads them once. The compiler may otherwise load again, and find that another process has changed them.
[[gnu::always_inline]] inline Bytes16 load_16(const void* from) noexcept {
    Bytes16 bytes;
    std::memcpy(&bytes, from, sizeof bytes);
#if defined(__x86_64__)
    asm volatile("" : "+x"(bytes));
#else
    asm volatile("" : "+w"(bytes));
#endif
    return bytes;
}

[[gnu::always_inline]] inline void store_16(void* to, Bytes16 bytes) noexcept {
    std::memcpy(to, &bytes, sizeof bytes);
}

/// The number of bytes before the first that a comparison has marked; 16 if it has marked none.
template <typename Comparison>
[[gnu::always_inline]] inline size_t first_marked(Comparison marks) noexcept {
#if defined(__x86_64__)
    return static_cast<unsigned>(__builtin_ctz(_mm_movemask_epi8(std::bit_cast<__m128i>(marks)) | 1U << 16U));
#else
    // Four bits for each byte.
    const auto nibbles = std::bit_cast<uint64_t>(vshrn_n_u16(std::bit_cast<uint16x8_t>(marks), 4));
    return static_cast<size_t>(std::countr_zero(nibbles)) / 4;
#endif
}

}  // namespace furrow::os
