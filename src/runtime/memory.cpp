#include "runtime/memory.hpp"

#include <algorithm>
#include <bit>

#include "os/mapping.hpp"

namespace furrow::runtime {
namespace {

// Small blocks are powers of two, cut from chunks and kept on a list for their size once freed.
constexpr size_t smallest_block = 32;
constexpr size_t largest_block = 8192;
constexpr size_t chunk_size = 64U << 10U;

struct FreeBlock {
    FreeBlock* next;
};

FreeBlock* free_lists[std::bit_width(largest_block)];
std::byte* chunk;
size_t chunk_left;

size_t block_size(size_t size) noexcept { return std::bit_ceil(std::max(size, smallest_block)); }
FreeBlock*& free_list(size_t size) noexcept { return free_lists[std::countr_zero(block_size(size))]; }

}  // namespace

void* allocate(size_t size) noexcept {
    if (size > largest_block) return os::Mapping::anonymous(size).release();
    if (FreeBlock*& first = free_list(size); first != nullptr) return std::exchange(first, first->next);
    size = block_size(size);
    if (chunk_left < size) {
        std::byte* fresh = os::Mapping::anonymous(chunk_size).release();
        if (fresh == nullptr) return nullptr;
        chunk = fresh;
        chunk_left = chunk_size;
    }
    chunk_left -= size;
    return std::exchange(chunk, chunk + size);
}

void deallocate(void* block, size_t size) noexcept {
    if (block == nullptr) return;
    if (size > largest_block) {
        os::Mapping::adopt(block, size);
    } else {
        free_list(size) = new (block) FreeBlock{free_list(size)};
    }
}

}  // namespace furrow::runtime
