#include "preload/hooks/areas.hpp"

#include <dlfcn.h>
#include <sys/mman.h>

#include <algorithm>
#include <cerrno>
#include <span>

#include "runtime/for_helpers.hpp"

// GDB's interface for generated code. It looks for these two in each library, so they need not be exported,
// and must not be: they would take the place of a compiler's own.
extern "C" {
struct DebuggersEntry {
    DebuggersEntry* next;
    DebuggersEntry* previous;
    uint64_t image;
    uint64_t size;
};
struct DebuggersList {
    uint32_t version;
    uint32_t action;
    DebuggersEntry* changed;
    DebuggersEntry* first;
};
[[gnu::used]] FURROW_HIDDEN DebuggersList __jit_debug_descriptor{1, 0, nullptr, nullptr};
[[gnu::used, gnu::noinline]] FURROW_HIDDEN void __jit_debug_register_code() {
    asm volatile("" : : : "memory");
}
}

namespace furrow::preload::hooks {

AreaEntry area_entries[max_areas];

namespace {

constinit DebuggersEntry debuggers_entries[max_areas]{};

/// The start of glibc's dl_find_object, which older headers lack.
struct FoundObject {
    uint64_t flags;
    uint64_t start;
    uint64_t end;
    void* link_map;
    uint64_t unwind_index;
};
using FindObject = int (*)(void*, FoundObject*);
constinit FindObject find_loaded_object = nullptr;

std::span<AreaEntry> areas() noexcept { return {area_entries, area_count()}; }

int find_object(void* address, FoundObject* found) noexcept {
    if (find_loaded_object(address, found) == 0) return 0;
    for (const AreaEntry& entry : areas()) {
        const AreaHeader& area = header_of(entry);
        if (reinterpret_cast<uintptr_t>(address) - entry.address >= area.size) continue;
        // A caller may count on a link map, so it gets that of the patched object.
        if (find_loaded_object(reinterpret_cast<void*>(area.object_start), found) != 0) break;
        *found = {0, entry.address, entry.address + area.size, found->link_map, area.unwind_index};
        return 0;
    }
    return -1;
}

void tell_debuggers(DebuggersEntry& entry, const AreaHeader& area) noexcept {
    constexpr uint32_t addition = 1;
    entry = {__jit_debug_descriptor.first, nullptr, area.image.address, area.image.count};
    if (entry.next != nullptr) entry.next->previous = &entry;
    __jit_debug_descriptor = {1, addition, &entry, &entry};
    __jit_debug_register_code();
}

}  // namespace

int map_area(uint64_t address, uint64_t code_size, uint64_t data_size) noexcept {
    if (area_count() == max_areas) return ENOSPC;
    void* const wanted = reinterpret_cast<void*>(address);
    // Only a hint, which the kernel takes if nothing is there.
    void* const start =
        mmap(wanted, code_size + data_size, PROT_READ | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (start == MAP_FAILED) return errno;
    const int error = start != wanted ? EEXIST
                      : data_size != 0 && mprotect(static_cast<char*>(start) + code_size, data_size,
                                                   PROT_READ | PROT_WRITE) != 0
                          ? errno
                          : 0;
    if (error != 0) munmap(start, code_size + data_size);
    return error;
}

int activate_area(uint64_t address) noexcept {
    const std::span<AreaEntry> known = areas();
    const auto index =
        static_cast<size_t>(std::ranges::find(known, address, &AreaEntry::address) - known.begin());
    if (index == max_areas) return ENOSPC;
    if (index == area_count()) {
        area_entries[index].address = address;
        const AreaHeader& area = header_of(area_entries[index]);
        auto* const* events = reinterpret_cast<furrow_event* const*>(area.events.address);
        furrow_register_events(&area, events, events + area.events.count);
        if (area.image.count != 0) tell_debuggers(debuggers_entries[index], area);
        __atomic_store_n(&guest.areas.count, index + 1, __ATOMIC_RELEASE);
    }
    const Table detours = header_of(area_entries[index]).detours;
    for (Detour& detour : std::span(reinterpret_cast<Detour*>(detours.address), detours.count)) {
        detour.target = reinterpret_cast<uintptr_t>(furrow_adapter_detour(
            reinterpret_cast<void*>(detour.function), reinterpret_cast<void*>(detour.continuation)));
    }
    __atomic_store_n(&area_entries[index].is_active, 1, __ATOMIC_RELAXED);
    return 0;
}

void deactivate_areas_of(uint64_t address) noexcept {
    for (AreaEntry& entry : areas()) {
        if (header_of(entry).object_start <= address && address < header_of(entry).object_end)
            __atomic_store_n(&entry.is_active, 0, __ATOMIC_RELAXED);
    }
}

void offer_unwind_tables() noexcept {
    if (find_loaded_object != nullptr) return;
    void* const original = dlsym(RTLD_DEFAULT, "_dl_find_object");
    find_loaded_object = reinterpret_cast<FindObject>(original);
    const furrow_takeover takeover{"_dl_find_object", original, reinterpret_cast<void*>(find_object)};
    if (original != nullptr) furrow_adapter_take_over(&guest, &takeover, 1);
    while (dlerror() != nullptr) continue;
}

}  // namespace furrow::preload::hooks
