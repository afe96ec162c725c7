// A part of liblttng-ust-pthread-wrapper.so: which shared memory the program has mapped where. Reading that
// from /proc would take a descriptor from under its other threads.

#include "preload/locks/shared_memory.hpp"

#include <fcntl.h>
#include <semaphore.h>
#include <sys/mman.h>
#include <sys/shm.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstdarg>
#include <span>

#include "os/errno_guard.hpp"
#include "preload/next.hpp"
#include "shm/blob.hpp"

using namespace furrow::preload;

namespace {

/// Relaxed, all: a program uses a lock only after the call that has mapped it, and a forked child has a copy.
struct Region {
    /// 0 while the entry is free.
    std::atomic<uintptr_t> start;
    std::atomic<size_t> size;
    std::atomic<uint64_t> place;
};
constinit Region regions[1024]{};
/// It goes on counting when all have been used, and the oldest then make way.
constinit std::atomic<size_t> regions_added{0};

constinit Next<void*(void*, size_t, int, int, int, off_t)> next_mmap{"mmap"};
constinit Next<void*(void*, size_t, int, int, int, off_t)> next_mmap64{"mmap64"};
constinit Next<void*(int, const void*, int)> next_shmat{"shmat"};
constinit Next<sem_t*(const char*, int, mode_t, unsigned)> next_sem_open{"sem_open"};

[[gnu::constructor]] void load_shared_memory() {
    const furrow::runtime::TracersWork work;
    const furrow::os::ErrnoGuard keep_errno;
    find_all(next_mmap, next_mmap64, next_shmat, next_sem_open);
}

std::span<Region> used_regions() noexcept {
    return {regions, std::min(regions_added.load(std::memory_order_relaxed), std::size(regions))};
}

/// A mapping ends whatever was at its address before. `place` is 0 for one that is not shared.
void note_mapping(const void* address, size_t size, uint64_t place) noexcept {
    const auto start = reinterpret_cast<uintptr_t>(address);
    Region* vacant = nullptr;
    for (Region& region : used_regions()) {
        uintptr_t former = region.start.load(std::memory_order_relaxed);
        if (former - start < size &&
            region.start.compare_exchange_strong(former, 0, std::memory_order_relaxed))
            vacant = &region;
    }
    if (place == 0) return;
    if (vacant == nullptr)
        vacant = &regions[regions_added.fetch_add(1, std::memory_order_relaxed) % std::size(regions)];
    vacant->size.store(size, std::memory_order_relaxed);
    vacant->place.store(place, std::memory_order_relaxed);
    vacant->start.store(start, std::memory_order_relaxed);
}

uint64_t name_of(std::initializer_list<uint64_t> numbers) noexcept {
    return furrow::shm::checksum(
        {reinterpret_cast<const char*>(numbers.begin()), numbers.size() * sizeof(uint64_t)});
}

/// Of the first byte that the call has mapped.
uint64_t place_of_mapping(const void* start, int flags, int file, off_t offset) noexcept {
    const furrow::os::ErrnoGuard keep_errno;
    if ((flags & MAP_SHARED) == 0) return 0;
    // Only children can have such memory too, and they copy the number.
    if ((flags & MAP_ANONYMOUS) != 0) return name_of({reinterpret_cast<uintptr_t>(start), furrow_now()});
    struct stat status {};
    if (furrow_adapter_is_in_sandbox() || fstat(file, &status) != 0) return 0;
    return name_of({status.st_dev, status.st_ino}) + static_cast<uint64_t>(offset);
}

[[gnu::always_inline]] inline void* map(auto& next, void* wanted, size_t size, int protection, int flags,
                                        int file, off_t offset) noexcept {
    // The helper for memory may come next, and could then not tell the runtime's own calls by their caller.
    const bool is_runtimes =
        library_of(__builtin_return_address(0)) == library_of(reinterpret_cast<void*>(furrow_now));
    const bool was_at_work =
        std::exchange(furrow_adapter_is_at_work, furrow_adapter_is_at_work || is_runtimes);
    void* start = next(wanted, size, protection, flags, file, offset);
    furrow_adapter_is_at_work = was_at_work;
    if (start != MAP_FAILED && !is_runtimes)
        note_mapping(start, size,
                     (protection & PROT_WRITE) != 0 ? place_of_mapping(start, flags, file, offset) : 0);
    return start;
}

}  // namespace

uint64_t furrow::preload::shared_place(const void* address) noexcept {
    const Region* nearest = nullptr;
    uintptr_t least = UINTPTR_MAX;
    // A later mapping may lie within an earlier one.
    for (const Region& region : used_regions()) {
        const uintptr_t start = region.start.load(std::memory_order_relaxed);
        const uintptr_t offset = reinterpret_cast<uintptr_t>(address) - start;
        if (start == 0 || offset >= std::min(least, region.size.load(std::memory_order_relaxed))) continue;
        nearest = &region;
        least = offset;
    }
    return nearest != nullptr ? nearest->place.load(std::memory_order_relaxed) + least : 0;
}

#pragma GCC visibility push(default)
extern "C" {

void* mmap(void* wanted, size_t size, int protection, int flags, int file, off_t offset) noexcept {
    return map(next_mmap, wanted, size, protection, flags, file, offset);
}

void* mmap64(void* wanted, size_t size, int protection, int flags, int file, off64_t offset) noexcept {
    return map(next_mmap64, wanted, size, protection, flags, file, offset);
}

void* shmat(int id, const void* wanted, int flags) noexcept {
    void* start = next_shmat(id, wanted, flags);
    const furrow::os::ErrnoGuard keep_errno;
    if (shmid_ds segment{};
        start != MAP_FAILED && !furrow_adapter_is_in_sandbox() && shmctl(id, IPC_STAT, &segment) == 0)
        note_mapping(start, segment.shm_segsz, name_of({static_cast<uint64_t>(id)}));
    return start;
}

sem_t* sem_open(const char* name, int flags, ...) noexcept {
    std::va_list list;
    va_start(list, flags);
    const mode_t mode = (flags & O_CREAT) != 0 ? va_arg(list, mode_t) : 0;
    const unsigned value = (flags & O_CREAT) != 0 ? va_arg(list, unsigned) : 0;
    va_end(list);
    sem_t* semaphore = next_sem_open(name, flags, mode, value);
    if (semaphore != SEM_FAILED)
        note_mapping(semaphore, sizeof *semaphore, furrow::shm::checksum(name + (*name == '/' ? 1 : 0)));
    return semaphore;
}
}
#pragma GCC visibility pop
