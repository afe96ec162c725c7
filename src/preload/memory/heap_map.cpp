#include "preload/memory/heap_map.hpp"

#include <algorithm>
#include <cstring>

#include "os/pages.hpp"

namespace furrow::preload {

constinit HeapMap heap_map;

void HeapMap::add_slowly(const void* block, uint64_t size) noexcept {
    const uint64_t index = index_of(block);
    const unsigned more = size < long_size ? 0 : size_bytes;
    uint8_t* const first = sizes_.make(index);
    const bool is_in_one_leaf = index % SparseBytes::leaf_size + more < SparseBytes::leaf_size;
    if (first == nullptr || (!is_in_one_leaf && sizes_.make(index + more) == nullptr))
        return give_up(shm::CheckObstacle::no_memory);
#pragma GCC unroll 7
    for (unsigned place = 1; place <= more; ++place)
        *(is_in_one_leaf ? first + place : sizes_.find(index + place)) =
            (size >> (place - 1) * 7) & long_size;
    // Release: the check, which may stop this thread anywhere, finds no start without its size.
    __atomic_store_n(first, start_bit | std::min<uint64_t>(size, long_size), __ATOMIC_RELEASE);
}

uint64_t HeapMap::size_at(uint64_t index) const noexcept {
    const uint8_t* const first = sizes_.find(index);
    const uint8_t mark = first != nullptr ? __atomic_load_n(first, __ATOMIC_ACQUIRE) : 0;
    if ((mark & start_bit) == 0) return no_block;
    if ((mark & long_size) != long_size) return mark & long_size;
    uint64_t size = 0;
    for (unsigned place = size_bytes; place > 0; --place) size = size << 7U | *sizes_.find(index + place);
    return size;
}

size_t HeapMap::list(std::span<LiveBlock> blocks) const noexcept {
    constexpr uint64_t start_bits = 0x0101'0101'0101'0101U * start_bit;
    size_t count = 0;
    bool has_odd_blocks = false;
    sizes_.for_each_leaf([&](uint64_t first, const uint8_t* bytes) {
        has_odd_blocks = first >= odd_half;
        for (uint64_t offset = 0; offset < SparseBytes::leaf_size; offset += 8) {
            uint64_t word = 0;
            __builtin_memcpy(&word, bytes + offset, sizeof word);
            for (word &= start_bits; word != 0; word &= word - 1) {
                const uint64_t index = first + offset + static_cast<unsigned>(__builtin_ctzll(word)) / 8;
                if (count < blocks.size()) {
                    blocks[count] = {index % odd_half * 16 + index / odd_half * 8, size_at(index)};
                    // A thread that still runs has freed it.
                    if (blocks[count].size == no_block) continue;
                }
                ++count;
            }
        }
    });
    if (has_odd_blocks) {
        // A heap sort, because the stack may be small.
        const std::span listed = blocks.first(std::min(count, blocks.size()));
        std::ranges::make_heap(listed, {}, &LiveBlock::start);
        std::ranges::sort_heap(listed, {}, &LiveBlock::start);
    }
    return count;
}

void HeapMap::set_owner(uint64_t start, uint64_t size, PageOwner owner) noexcept {
    const uint64_t end = os::round_up(start + size, small_page) / small_page;
    for (uint64_t page = start / small_page; page < end && is_kept();) {
        const uint64_t count = std::min(end - page, SparseBytes::leaf_size - page % SparseBytes::leaf_size);
        // A program may reserve terabytes, which must take no memory here.
        uint8_t* const bytes = owner == PageOwner::unknown ? owners_.find(page) : owners_.make(page);
        if (bytes == nullptr && owner != PageOwner::unknown) give_up(shm::CheckObstacle::no_memory);
        for (uint8_t& byte : std::span(bytes, bytes != nullptr ? count : 0)) {
            if (byte != uint8_t(owner)) byte = uint8_t(owner);
        }
        page += count;
    }
}

void HeapMap::disown_itself() noexcept {
    for (const SparseBytes* table : {&sizes_, &owners_}) {
        table->for_each_leaf([this](uint64_t /*first*/, const uint8_t* bytes) {
            set_owner(reinterpret_cast<uintptr_t>(bytes), SparseBytes::leaf_size, PageOwner::outsider);
        });
    }
}

void wipe_stale_addresses(void* start, size_t size) noexcept {
    constexpr size_t most = 64U << 10U;
    constexpr uint64_t highest_address = uint64_t{1} << 48U;
    constexpr size_t stride = 16;  // words
    uint64_t* word = static_cast<uint64_t*>(start);
    // Other words stay: pages that are still untouched take no memory, and a debugging allocator's pattern
    // shows.
    const auto wipe = [&](size_t count) {
        for (uint64_t& each : std::span(word, count)) {
            if (each - small_page < highest_address) each = 0;
        }
    };
    size_t left = std::min(size, most) / sizeof *word;
    for (; left >= stride; left -= stride, word += stride) {
        uint64_t any = 0;
#pragma GCC unroll 16
        for (size_t place = 0; place < stride; ++place) any |= word[place];
        if (any != 0) wipe(stride);
    }
    wipe(left);
}

[[gnu::noinline]] void wipe_dead_frames() noexcept {
    using Pair [[gnu::vector_size(16)]] = uint64_t;
    [[maybe_unused]] volatile Pair frames[24];
#pragma GCC unroll 24
    for (volatile Pair& pair : frames) pair = Pair{};
}

}  // namespace furrow::preload
