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
    const auto part = [size](unsigned place) {
        return static_cast<uint8_t>(size >> (place - 1) * 7 & long_size);
    };
    if (is_in_one_leaf && more != 0) [[likely]] {
#pragma GCC unroll 7
        for (unsigned place = 1; place <= size_bytes; ++place) first[place] = part(place);
    } else {
        for (unsigned place = 1; place <= more; ++place) *sizes_.find(index + place) = part(place);
    }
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
    using Pair [[gnu::vector_size(16), gnu::aligned(8), gnu::may_alias]] = uint64_t;
    constexpr size_t most = 64U << 10U;
    constexpr size_t stride = 16;  // pairs
    // An address has its top 16 bits clear. Other words stay, so that a debugging allocator's pattern shows.
    // It has no branch, which stale data would make hard to predict.
    const auto wiped = [](auto words) { return words & ((((words >> 48U) - 1) >> 63U) - 1); };
    size = std::min(size, most);
    Pair* pair = static_cast<Pair*>(start);
    Pair* const end = pair + size / sizeof(Pair);
    // Zeros are not written again, so that pages that are still untouched take no memory.
    for (; end - pair >= ptrdiff_t{stride}; pair += stride) {
        Pair any{};
#pragma GCC unroll 16
        for (size_t place = 0; place < stride; ++place) any |= pair[place];
        if ((any[0] | any[1]) == 0) continue;
        for (size_t place = 0; place < stride; ++place) pair[place] = wiped(pair[place]);
    }
    for (; pair != end; ++pair) *pair = wiped(*pair);
    if (auto* const word = reinterpret_cast<uint64_t*>(end); size % sizeof(Pair) >= 8) *word = wiped(*word);
}

#if defined(__x86_64__)
/// glibc's memcpy() moves an event through these, and little else uses them. A signal or a lazy binding would
/// put them on the stack long afterwards.
[[gnu::target("avx512vl")]] static void wipe_high_vectors() noexcept {
    asm volatile(
        ".irp number, 16, 17, 18, 19, 20, 21, 22, 23, 24\n"
        "vpxord %%xmm\\number, %%xmm\\number, %%xmm\\number\n"
        ".endr"
        :
        :
        : "xmm16", "xmm17", "xmm18", "xmm19", "xmm20", "xmm21", "xmm22", "xmm23", "xmm24");
}
#endif

[[gnu::noinline]] void wipe_dead_frames() noexcept {
    using Pair [[gnu::vector_size(16)]] = uint64_t;
    [[maybe_unused]] volatile Pair frames[24];
#pragma GCC unroll 24
    for (volatile Pair& pair : frames) pair = Pair{};
#if defined(__x86_64__)
    if (__builtin_cpu_supports("avx512vl")) wipe_high_vectors();
#endif
}

}  // namespace furrow::preload
