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

// Many bytes at a time. Sixteen take only instructions that every processor of the architecture has.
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

/// A bit for each of the 32 bytes of two comparisons, the first byte's lowest.
template <typename Comparison>
[[gnu::always_inline]] inline uint32_t marks_of(Comparison first, Comparison second) noexcept {
#if defined(__x86_64__)
    return static_cast<uint32_t>(_mm_movemask_epi8(std::bit_cast<__m128i>(first))) |
           static_cast<uint32_t>(_mm_movemask_epi8(std::bit_cast<__m128i>(second))) << 16U;
#else
    const auto bits = std::bit_cast<uint8x16_t>(vdupq_n_u64(0x8040'2010'0804'0201));
    uint8x16_t sums =
        vpaddq_u8(std::bit_cast<uint8x16_t>(first) & bits, std::bit_cast<uint8x16_t>(second) & bits);
    sums = vpaddq_u8(sums, sums);
    return vgetq_lane_u32(std::bit_cast<uint32x4_t>(vpaddq_u8(sums, sums)), 0);
#endif
}

/// One move where the processor has registers of that size, and otherwise two.
[[gnu::always_inline]] inline void copy_32(void* to, const void* from) noexcept {
    using Bytes32 = char __attribute__((vector_size(32), aligned(1), may_alias));
    *static_cast<Bytes32*>(to) = *static_cast<const Bytes32*>(from);
}

#if defined(__x86_64__)
template <typename Work, typename... Arguments>
[[gnu::target("avx2,bmi,bmi2,prfchw"), gnu::noinline]] auto run_with_wide_vectors(Work work,
                                                                                  Arguments... arguments) {
    return work(arguments...);
}
inline const bool has_wide_vectors = [] {
    __builtin_cpu_init();
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi") && __builtin_cpu_supports("bmi2");
}();
#endif

template <typename Work, typename... Arguments>
[[gnu::noinline]] auto run_with_usual_vectors(Work work, Arguments... arguments) {
    return work(arguments...);
}

/// Runs a copy of `work` that was compiled for the best instructions that this processor has. `work` must be
/// always inlined.
template <typename Work, typename... Arguments>
[[gnu::always_inline]] inline auto run_with_best_vectors(Work work, Arguments... arguments) {
#if defined(__x86_64__)
    if (has_wide_vectors) return run_with_wide_vectors(work, arguments...);
#endif
    return run_with_usual_vectors(work, arguments...);
}

}  // namespace furrow::os
