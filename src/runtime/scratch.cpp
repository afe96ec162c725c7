#include "runtime/scratch.hpp"

#include <furrow/detail/serialize.h>

#include <cstring>

#include "os/mapping.hpp"
#include "os/pages.hpp"
#include "shm/layout.hpp"

using namespace furrow;
using namespace furrow::runtime;

namespace {

/// What a thread gets at its first large event. Only the pages that events reach are ever touched.
constexpr size_t large_scratch_size = 128U << 10U;

/// Comes before a copy that did not fit in the probe's own bytes.
struct alignas(16) CopyHeader {
    furrow_scratch_block block;
    CopyHeader* previous;
};

}  // namespace

unsigned char* furrow_adapter_map_scratch(furrow_adapter_thread* thread, size_t size,
                                          furrow_scratch_block* block) {
    const os::ErrnoGuard keep_errno;
    const bool can_grow =
        thread->scratch_used == 0 && thread->scratch_size != 0 && size <= large_scratch_size;
    std::byte* memory = size > shm::largest_lane
                            ? nullptr
                            : os::Mapping::anonymous(can_grow ? large_scratch_size : size).release();
    if (memory != nullptr && can_grow) {
        // In this order, for a signal handler that gets in between. If that grows it too, its mapping is left
        // unused.
        thread->scratch = reinterpret_cast<unsigned char*>(memory);
        std::atomic_signal_fence(std::memory_order_seq_cst);
        thread->scratch_size = large_scratch_size;
        return try_take_scratch(*thread, size, *block);
    }
    *block = {nullptr, size};
    return reinterpret_cast<unsigned char*>(memory);
}

void* furrow_adapter_map(size_t size) {
    const os::ErrnoGuard keep_errno;
    return os::Mapping::anonymous(size).release();
}

void furrow_adapter_unmap(void* start, size_t size) {
    const os::ErrnoGuard keep_errno;
    os::Mapping::adopt(start, size);
}

furrow_value furrow_copy_elements(furrow_copies* copies, furrow_value value, size_t element_size,
                                  int is_text) {
    const char* source = furrow_address(value);
    if (source == nullptr) return value;
    if (value.count == FURROW_UNMEASURED && is_text != 0) value.count = std::strlen(source);
    // No buffer can take it, so it will be counted as lost and never read.
    if (value.count > shm::largest_lane) return value;
    const size_t size = value.count * element_size;
    // With a null byte, for text that is measured again.
    const size_t capacity = os::round_up(size + 1, alignof(CopyHeader));
    unsigned char* copy = copies->bytes + copies->used;
    if (capacity <= sizeof(furrow_copy_space) - copies->used) {
        copies->used += capacity;
    } else {
        furrow_scratch_block block{};
        unsigned char* start =
            take_scratch(*furrow_adapter_own_thread(), sizeof(CopyHeader) + capacity, block);
        if (start == nullptr) return value;
        copies->last = new (start) CopyHeader{block, static_cast<CopyHeader*>(copies->last)};
        copy = start + sizeof(CopyHeader);
    }
    const size_t readable = is_text != 0 ? strnlen(source, size) : size;
    std::memcpy(copy, source, readable);
    std::memset(copy + readable, 0, size + 1 - readable);
    return furrow_elements(copy, value.count);
}

void furrow_free_copies(furrow_copies* copies) {
    for (auto* header = static_cast<CopyHeader*>(copies->last); header != nullptr;) {
        const CopyHeader own = *header;
        // A field's expression may have moved a coroutine to another thread, which must not touch this one's.
        if (own.block.thread == nullptr || own.block.thread == furrow_adapter_own_thread())
            return_scratch(header, own.block);
        header = own.previous;
    }
}
