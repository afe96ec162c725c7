// A part of liblttng-ust-libc-wrapper.so: the anonymous memory that a program takes from the kernel by
// itself. What the allocator takes shows as its blocks. As with those, a release is written before it
// happens.

#include <sys/mman.h>
#include <unistd.h>

#include <cstdarg>

#include "os/errno_guard.hpp"
#include "os/pages.hpp"
#include "preload/memory/allocator.hpp"
#include "preload/memory/heap_map.hpp"
#include "preload/next.hpp"
#include "preload/stacks/stack_event.hpp"

using namespace furrow::preload;

const bool furrow_helper_records_memory = true;

namespace {

constinit StackEvent<Address, size_t, int> mapped{"furrow_memory:mmap", "ptr\0size\0protection"};
constinit StackEvent<Address, size_t, Address, size_t> remapped{"furrow_memory:mremap",
                                                                "in_ptr\0in_size\0ptr\0size"};
constinit Event<Address, size_t> unmapped{"furrow_memory:munmap", "ptr\0size"};
constinit Event<Address, size_t, int> reprotected{"furrow_memory:mprotect", "ptr\0size\0protection"};
constinit StackEvent<Address, Address> break_moved{"furrow_memory:brk", "in_ptr\0ptr"};

constinit Next<void*(void*, size_t, int, int, int, off_t)> next_mmap{"mmap"};
constinit Next<void*(void*, size_t, int, int, int, off_t)> next_mmap64{"mmap64"};
constinit Next<void*(void*, size_t, size_t, int, void*)> next_mremap{"mremap"};
constinit Next<int(void*, size_t)> next_munmap{"munmap"};
constinit Next<int(void*, size_t, int)> next_mprotect{"mprotect"};
constinit Next<int(void*)> next_brk{"brk"};
constinit Next<void*(intptr_t)> next_sbrk{"sbrk"};

/// The runtime maps its buffers in mid-event, where it does not mark itself as at work.
bool is_programs(const void* caller) noexcept {
    if (furrow_adapter_is_at_work || furrow_adapter_is_in_allocator) return false;
    const link_map* library = library_of(caller);
    return library != library_of(reinterpret_cast<void*>(furrow_adapter_take_over)) &&
           library != library_of(&mapped) && !furrow_helper_is_allocators(caller);
}

size_t whole_pages(size_t size) noexcept {
    return furrow::os::round_up(size, static_cast<size_t>(getpagesize()));
}

void set_owner(const void* start, size_t size, PageOwner owner) noexcept {
    heap_map.set_owner(reinterpret_cast<uintptr_t>(start), size, owner);
}

/// The check at exit looks for pointers in all memory but that of the allocator and the tracer.
void note_owner(const void* start, size_t size, const void* caller) noexcept {
    if (heap_map.is_kept())
        set_owner(start, whole_pages(size), is_programs(caller) ? PageOwner::unknown : PageOwner::outsider);
}

[[gnu::always_inline]] inline void note_break(const char* former, const char* end) noexcept {
    if (end == former || !is_programs(__builtin_return_address(0))) return;
    if (end > former) set_owner(former, static_cast<size_t>(end - former), PageOwner::program);
    break_moved(callers_frame(), former, end);
}

[[gnu::always_inline]] inline void* traced_mmap(auto& next, void* wanted, size_t size, int protection,
                                                int flags, int file, off_t offset) noexcept {
    void* start = next(wanted, size, protection, flags, file, offset);
    if (start == MAP_FAILED) return start;
    // Files are told apart by their names, and the tracer's are large.
    if ((flags & MAP_ANONYMOUS) != 0) note_owner(start, size, __builtin_return_address(0));
    if (!unmapped.is_on() || !is_programs(__builtin_return_address(0))) return start;
    if ((flags & MAP_ANONYMOUS) != 0) {
        mapped(callers_frame(), start, whole_pages(size), protection);
        furrow_adapter_sample_memory();
    } else if ((flags & MAP_FIXED) != 0) {
        unmapped(__builtin_return_address(0), start, whole_pages(size));
    }
    return start;
}

[[gnu::constructor]] void load_mappings() {
    const furrow::runtime::TracersWork work;
    const furrow::os::ErrnoGuard keep_errno;
    announce(mapped, remapped, unmapped, reprotected, break_moved);
    take_over({next_mmap.takeover(), next_mmap64.takeover(), next_mremap.takeover(), next_munmap.takeover(),
               next_mprotect.takeover(), next_brk.takeover(), next_sbrk.takeover()});
}

}  // namespace

#pragma GCC visibility push(default)
extern "C" {

void* mmap(void* wanted, size_t size, int protection, int flags, int file, off_t offset) noexcept {
    return traced_mmap(next_mmap, wanted, size, protection, flags, file, offset);
}

void* mmap64(void* wanted, size_t size, int protection, int flags, int file, off64_t offset) noexcept {
    return traced_mmap(next_mmap64, wanted, size, protection, flags, file, offset);
}

void* mremap(void* former, size_t former_size, size_t size, int flags, ...) noexcept {
    std::va_list list;
    va_start(list, flags);
    void* wanted = (flags & (MREMAP_FIXED | MREMAP_DONTUNMAP)) != 0 ? va_arg(list, void*) : nullptr;
    va_end(list);
    void* start = next_mremap(former, former_size, size, flags, wanted);
    if (start != MAP_FAILED && former_size != 0) {
        if ((flags & MREMAP_DONTUNMAP) == 0) set_owner(former, whole_pages(former_size), PageOwner::unknown);
        note_owner(start, size, __builtin_return_address(0));
    }
    if (start != MAP_FAILED && unmapped.is_on() && is_programs(__builtin_return_address(0)))
        remapped(callers_frame(), former, (flags & MREMAP_DONTUNMAP) != 0 ? 0 : whole_pages(former_size),
                 start, whole_pages(size));
    return start;
}

int munmap(void* start, size_t size) noexcept {
    const bool can_succeed = reinterpret_cast<uintptr_t>(start) % whole_pages(1) == 0;
    if (unmapped.is_on() && can_succeed && is_programs(__builtin_return_address(0))) {
        furrow_adapter_sample_memory();
        unmapped(__builtin_return_address(0), start, whole_pages(size));
    }
    if (can_succeed) set_owner(start, whole_pages(size), PageOwner::unknown);
    return next_munmap(start, size);
}

int mprotect(void* start, size_t size, int protection) noexcept {
    const int result = next_mprotect(start, size, protection);
    if (result == 0 && reprotected.is_on() && is_programs(__builtin_return_address(0)))
        reprotected(__builtin_return_address(0), start, whole_pages(size), protection);
    return result;
}

int brk(void* end) noexcept {
    const void* former = next_sbrk(0);
    const int result = next_brk(end);
    if (result == 0) note_break(static_cast<const char*>(former), static_cast<const char*>(end));
    return result;
}

void* sbrk(intptr_t growth) noexcept {
    void* former = next_sbrk(growth);
    if (reinterpret_cast<intptr_t>(former) != -1)
        note_break(static_cast<char*>(former), static_cast<char*>(former) + growth);
    return former;
}
}
#pragma GCC visibility pop
