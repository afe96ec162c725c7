#pragma once

#include "preload/hooks/machine.hpp"

// The areas of trampolines that the recorder has put into this process. Only the thread that is serving the
// recorder adds to them, and hooks read them at any time.
namespace furrow::preload::hooks {

inline constexpr size_t max_areas = 8192;

extern FURROW_HIDDEN AreaEntry area_entries[max_areas];
extern FURROW_HIDDEN Guest guest;

/// These two return 0 or an error number.
int map_area(uint64_t address, uint64_t code_size, uint64_t data_size) noexcept;
int activate_area(uint64_t address) noexcept;
/// Of an executable or a library that has been unloaded.
void deactivate_areas_of(uint64_t address) noexcept;

/// Has unwinders find the areas' tables. It takes the loader's lock.
void offer_unwind_tables() noexcept;

/// Acquire: an entry is complete before it is counted.
[[gnu::always_inline]] inline size_t area_count() noexcept {
    return __atomic_load_n(&guest.areas.count, __ATOMIC_ACQUIRE);
}

[[gnu::always_inline]] inline const AreaHeader& header_of(const AreaEntry& entry) noexcept {
    return *reinterpret_cast<const AreaHeader*>(entry.address);
}

/// The Marks of an address of code.
[[gnu::always_inline]] inline unsigned marks_at(uint64_t address) noexcept {
    for (size_t index = area_count(); index-- != 0;) {
        const AreaHeader& area = header_of(area_entries[index]);
        // Relaxed: the tables of an area stay right to read for ever.
        if (address - area.object_start >= area.object_end - area.object_start ||
            __atomic_load_n(&area_entries[index].is_active, __ATOMIC_RELAXED) == 0)
            continue;
        const auto* marked = reinterpret_cast<const MarkedAddress*>(area.marked.address);
        for (size_t low = 0, high = area.marked.count; low < high;) {
            const size_t middle = (low + high) / 2;
            if (marked[middle].address == address) return static_cast<unsigned>(marked[middle].marks);
            marked[middle].address < address ? low = middle + 1 : high = middle;
        }
    }
    return 0;
}

/// Whether a call of the function has not been cut short in this epoch, as far as a small table remembers.
[[gnu::always_inline]] inline bool is_first_cut(uint64_t function, uint32_t epoch) noexcept {
    static constinit uint64_t seen[1024] = {};
    const uint64_t key = function ^ uint64_t { epoch } << 48U;
    uint64_t* entry = &seen[function * 0x9E3779B97F4A7C15U >> 54U];
    // Relaxed: a race only repeats the event.
    if (__atomic_load_n(entry, __ATOMIC_RELAXED) == key) return false;
    __atomic_store_n(entry, key, __ATOMIC_RELAXED);
    return true;
}

}  // namespace furrow::preload::hooks
