#pragma once

#include "os/rseq.hpp"
#include "shm/geometry.hpp"

namespace furrow::shm {

/// One process's view of the CPUs' lanes of a channel. A lane that it has not opened yet has no room.
struct CpuLanes {
    const std::atomic<Lane*>* table = nullptr;
    uint32_t count = 0;
    uint32_t mask = 0;
};

/// What follows the time in a RecordHeader. A writer puts it in front of the contexts, on its stack.
struct RecordLabel {
    uint32_t size;
    uint32_t id;
};
static_assert(sizeof(RecordLabel) + sizeof(uint64_t) == sizeof(RecordHeader));
static_assert(os::restartable_copy_excess + sizeof(uint64_t) <= guard_size);

enum class Attempt { committed, interrupted, no_space, no_lane };

/// One try at committing a record of `size` bytes, which starts with its RecordLabel at `label`, to the lane
/// of the current CPU. <furrow/detail/shortcut.h> is its twin, inlined in probes.
template <typename ReadClock>
[[gnu::always_inline]] inline Attempt try_append(const CpuLanes& lanes, rseq* area, const void* label,
                                                 uint32_t size, ReadClock read_clock) noexcept {
    const uint32_t cpu = os::current_cpu(area);
    if (cpu >= lanes.count) [[unlikely]]
        return Attempt::no_lane;
    // Acquire: the thread that opened the lane has mapped it.
    Lane* lane = lanes.table[cpu].load(std::memory_order_acquire);
    // Relaxed: only this CPU stores the head, and the sequence checks it again.
    const Position head = lane->head.load(std::memory_order_relaxed);
    const Position next = head + one_event + padded(size);
    // Acquire: whoever moved the limit has seen the collector leave those bytes.
    if (!is_within(next, lane->limit.load(std::memory_order_acquire))) [[unlikely]]
        return Attempt::no_space;
    std::byte* place = data_of(*lane) + (head & lanes.mask);
    // The clock comes after the head: a record that got in between would fail the sequence's check, so time
    // never runs backwards in a lane.
    const uint64_t time = read_clock();
    return os::restartable_copy(area, cpu, &lane->head, head, next, place, time, label, size - sizeof time)
               ? Attempt::committed
               : Attempt::interrupted;
}

}  // namespace furrow::shm
