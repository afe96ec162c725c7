#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>

// Sampling by bytes. Each byte that a thread allocates is picked with the same small chance, and a block is
// recorded if one of its bytes is. A block counts one byte more than it has, so that an empty one has a
// chance too: 1 - exp(-(size + 1) / interval).
namespace furrow::preload {

/// The bytes that the thread may allocate before the next picked one. 0 while all allocations are recorded.
[[gnu::tls_model("initial-exec"), gnu::visibility("hidden")]] extern constinit thread_local uint64_t
    bytes_until_sample asm("furrow_bytes_until_sample");

/// The mean distance between picked bytes; 0 to record every allocation. Relaxed: each event says which
/// distance it was picked with.
inline constinit std::atomic<uint64_t> sampling_interval{0};

/// Unless it is 0, each run picks the same bytes. Set from the helper's constructor.
inline constinit uint64_t sampling_seed = 0;

/// The fast path. Counts an allocation and returns true if it is not to be recorded. Otherwise it leaves the
/// allocation to pick().
[[gnu::always_inline]] inline bool passes_unsampled(size_t size) noexcept {
    if (size >= bytes_until_sample) [[unlikely]]
        return false;
    bytes_until_sample -= size + 1;
    return true;
}

/// Counts an allocation, and returns whether it is picked. `interval` is not 0.
bool pick(size_t size, uint64_t interval) noexcept;

/// In a forked child, which would otherwise pick the same blocks as its siblings.
void restart_picking() noexcept;

/// The picked blocks that are live. It is a hash table without locks, in which a bucket has one slot in each
/// level. A count for each granule of the heap spares nearly every free() a look at it, and takes little of
/// the cache because neighbours share a line. All is relaxed, because the program itself orders a block's
/// allocation before its release.
class SampledBlocks {
public:
    static constexpr unsigned granule_bits = 7;
    static constexpr uint32_t granule_count = 1U << 20U;

    [[gnu::always_inline]] bool may_have(const void* block) const noexcept {
        return __atomic_load_n(&granule_counts_[granule_of(block)], __ATOMIC_RELAXED) != 0;
    }

    void add(const void* block) noexcept;
    /// Removes the block, and returns whether it was there. A bucket that has overflowed has every block.
    bool take(const void* block) noexcept;
    /// While no thread adds or takes.
    void clear() noexcept;

private:
    static constexpr unsigned bucket_bits = 15;
    static constexpr uint8_t overflowed = 255;
    static constexpr size_t level_count = 128;

    struct Level {
        /// The complements of addresses, which no checker of leaks takes for pointers.
        std::atomic<uintptr_t> slots[1U << bucket_bits];
    };

    static uint32_t bucket_of(const void* block) noexcept {
        return static_cast<uint32_t>(reinterpret_cast<uintptr_t>(block)) * 0x9E37'79B1U >> (32 - bucket_bits);
    }
    /// Granules that are a multiple of 128 MiB apart share a count.
    static uint32_t granule_of(const void* block) noexcept {
        return static_cast<uint32_t>(reinterpret_cast<uintptr_t>(block) >> granule_bits) % granule_count;
    }
    /// A count that has reached `overflowed` stays there.
    static void change_count(uint8_t& byte, int by) noexcept;

    /// It is the first member, where entry_points.cpp looks for it. The counts are plain bytes because clang
    /// gives up on initializing so many atomics at compile time.
    uint8_t granule_counts_[granule_count]{};
    /// By bucket.
    uint8_t counts_[1U << bucket_bits]{};
    std::atomic<Level*> levels_[level_count]{};
};

[[gnu::visibility("hidden")]] extern constinit SampledBlocks sampled_blocks asm("furrow_sampled_blocks");

}  // namespace furrow::preload
