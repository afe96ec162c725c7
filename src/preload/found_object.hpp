#pragma once

#include <link.h>
#include <sys/auxv.h>

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <span>

#include "runtime/for_helpers.hpp"

// Which program or library an address is in. It takes none of the loader's locks: a forked child may find
// them held for ever, and their holder may be waiting for a mutex that the caller has.
namespace furrow::preload {

/// The layout is that of glibc's dl_find_object. All is null for an address in no object.
struct FoundObject {
    uint64_t flags = 0;
    const std::byte* start = nullptr;
    const std::byte* end = nullptr;
    const link_map* library = nullptr;
    /// Its .eh_frame_hdr.
    const void* unwind_index = nullptr;
    uint64_t reserved[7] = {};
};

/// Since glibc 2.35.
extern "C" [[gnu::weak]] int loaders_search(const void* address, FoundObject* found) noexcept
    __asm__("_dl_find_object");

namespace loaders_list {

inline bool is_readable(const void* place, size_t size) noexcept {
    const auto start = reinterpret_cast<uintptr_t>(place);
    return start % 8 == 0 && furrow_adapter_is_readable(start) &&
           furrow_adapter_is_readable(start + size - 8);
}

/// A library has its ELF header at its base, unless it was prelinked. The program need not.
inline std::span<const Elf64_Phdr> segments_of(const link_map* library, uintptr_t base) noexcept {
    if (library == nullptr) return {};
    if (library == _r_debug.r_map)
        return {reinterpret_cast<const Elf64_Phdr*>(getauxval(AT_PHDR)), getauxval(AT_PHNUM)};
    const auto* header = reinterpret_cast<const Elf64_Ehdr*>(base);
    constexpr size_t smallest_page = 4096;
    if (!furrow_adapter_is_readable(base) || std::memcmp(header->e_ident, ELFMAG, SELFMAG) != 0) return {};
    const auto* first = reinterpret_cast<const Elf64_Phdr*>(base + header->e_phoff);
    const size_t size = header->e_phnum * sizeof *first;
    if (header->e_phoff + size > smallest_page && !is_readable(first, size)) return {};
    return {first, header->e_phnum};
}

/// Fills in `found` if a segment of the object holds the address. Other objects may lie between its segments.
inline bool describe(const link_map* library, uintptr_t base, uintptr_t address,
                     FoundObject& found) noexcept {
    uintptr_t start = UINTPTR_MAX;
    uintptr_t end = 0;
    uintptr_t index = 0;
    bool holds_it = false;
    for (const Elf64_Phdr& segment : segments_of(library, base)) {
        if (segment.p_type == PT_GNU_EH_FRAME) index = base + segment.p_vaddr;
        if (segment.p_type != PT_LOAD) continue;
        const uintptr_t own_start = base + (segment.p_vaddr & -getauxval(AT_PAGESZ));
        const uintptr_t own_end = base + segment.p_vaddr + segment.p_memsz;
        holds_it |= own_start <= address && address < own_end;
        start = std::min(start, own_start);
        end = std::max(end, own_end);
    }
    if (!holds_it) return false;
    found.start = reinterpret_cast<const std::byte*>(start);
    found.end = reinterpret_cast<const std::byte*>(end);
    found.library = library;
    found.unwind_index = reinterpret_cast<const void*>(index);
    return true;
}

/// For an older glibc: walks the list that the loader keeps for debuggers, which has the first namespace.
/// The objects up to the loader itself stay for good. Another thread may be freeing any later entry, so those
/// are checked before they are read, and the walk starts again if their links do not agree.
[[gnu::noinline]] inline void search(uintptr_t address, FoundObject& found) noexcept {
    constexpr int attempts = 4;
    // Relaxed: the checks decide whether a value is used.
    const auto load = [](const auto& word) { return __atomic_load_n(&word, __ATOMIC_RELAXED); };
    for (int attempt = 0; attempt < attempts; ++attempt) {
        const link_map* nearest = nullptr;
        uintptr_t nearest_base = 0;
        bool is_permanent = true;
        const link_map* former = nullptr;
        const link_map* library = _r_debug.r_map;
        for (; library != nullptr; former = library, library = load(library->l_next)) {
            if (!is_permanent && (!is_readable(library, sizeof *library) || load(library->l_prev) != former))
                break;
            const uintptr_t base = load(library->l_addr);
            if (base <= address && (base > nearest_base || nearest == nullptr)) {
                nearest = library;
                nearest_base = base;
            }
            if (!is_permanent || base != _r_debug.r_ldbase) continue;
            // The kernel leaves the hole in the loader free, so another object may be nearer to its data.
            if (describe(nearest, nearest_base, address, found) || describe(library, base, address, found))
                return;
            is_permanent = false;
        }
        if (describe(nearest, nearest_base, address, found) || library == nullptr) return;
    }
}

}  // namespace loaders_list

[[gnu::always_inline]] inline FoundObject object_at(const void* address) noexcept {
    FoundObject found;
    if (loaders_search == nullptr) {
        loaders_list::search(reinterpret_cast<uintptr_t>(address), found);
    } else if (loaders_search(address, &found) != 0) {
        found = {};
    }
    return found;
}

}  // namespace furrow::preload
