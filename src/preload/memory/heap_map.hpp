#pragma once

#include "preload/memory/sparse_bytes.hpp"
#include "shm/heap_values.hpp"

// What the check at exit has to know, and can learn only while the program runs: where the live blocks are,
// and whose pages are not the program's.
namespace furrow::preload {

/// The unit in which owners of memory are noted, and memory is read. No kernel has smaller pages.
inline constexpr uint64_t small_page = 4096;

enum class PageOwner : uint8_t {
    unknown,
    /// The allocator or the tracer, whose copies of addresses keep no block alive.
    outsider,
    program,
    /// The C library's variables, among which are its allocator's.
    libc
};

struct LiveBlock {
    uint64_t start;
    uint64_t size;
};

/// Each 16 bytes of the heap have a byte here. That of a block's start has its top bit set, and holds the
/// size. A size that does not fit is in the next seven bytes, which are the block's own, seven bits in each.
/// So threads write different bytes, and need no atomic instruction.
class HeapMap {
public:
    static constexpr uint64_t no_block = UINT64_MAX;

    /// It is kept from the first allocation on, until there is a reason not to. Relaxed: a block that another
    /// thread still notes does no harm.
    bool is_kept() const noexcept { return obstacle() == shm::CheckObstacle::none; }
    shm::CheckObstacle obstacle() const noexcept { return obstacle_.load(std::memory_order_relaxed); }
    void give_up(shm::CheckObstacle why) noexcept {
        if (is_kept()) obstacle_.store(why, std::memory_order_relaxed);
    }

    [[gnu::always_inline]] void add(const void* block, uint64_t size) noexcept {
        uint8_t* const byte = size < long_size ? sizes_.find(index_of(block)) : nullptr;
        if (byte == nullptr) return add_slowly(block, size);
        *byte = static_cast<uint8_t>(start_bit | size);
    }

    [[gnu::always_inline]] void remove(const void* block) noexcept {
        if (uint8_t* const byte = sizes_.find(index_of(block))) *byte = 0;
    }

    /// no_block if none starts there.
    uint64_t size_of(const void* block) const noexcept { return size_at(index_of(block)); }

    /// Fills `blocks` as far as they go, by address, and returns how many there are in all.
    size_t list(std::span<LiveBlock> blocks) const noexcept;

    void set_owner(uint64_t start, uint64_t size, PageOwner owner) noexcept;
    PageOwner owner_of(uint64_t address) const noexcept {
        const uint8_t* const byte = owners_.find(address / small_page);
        return byte != nullptr ? PageOwner(*byte) : PageOwner::unknown;
    }

    /// Notes the map's own memory as an outsider's.
    void disown_itself() noexcept;

private:
    static constexpr uint8_t start_bit = 0x80;
    static constexpr uint8_t long_size = 0x7F;
    static constexpr unsigned size_bytes = 7;
    /// Some allocators put their smallest blocks 8 bytes apart. The odd ones have the upper half of the
    /// array, which under glibc's allocator then takes no memory.
    static constexpr uint64_t odd_half = uint64_t{1} << (SparseBytes::index_bits - 1);

    static uint64_t index_of(const void* block) noexcept {
        const auto address = reinterpret_cast<uintptr_t>(block);
        return address / 16 | (address & 8U) * (odd_half / 8);
    }

    void add_slowly(const void* block, uint64_t size) noexcept;
    uint64_t size_at(uint64_t index) const noexcept;

    std::atomic<shm::CheckObstacle> obstacle_{shm::CheckObstacle::none};
    SparseBytes sizes_;
    /// A PageOwner for each small page.
    SparseBytes owners_;
};

extern constinit HeapMap heap_map [[gnu::visibility("hidden")]];

/// Zeroes what looks like an address in memory that the program has yet to write. An earlier block's pointers
/// would otherwise keep lost blocks reachable. It stops after 64 KiB, so as to cost a large block little.
void wipe_stale_addresses(void* start, size_t size) noexcept;

/// Zeroes the stack below the caller, where an allocation has left copies of its address.
void wipe_dead_frames() noexcept;

}  // namespace furrow::preload
