#include "preload/leaks/roots.hpp"

#include <gnu/libc-version.h>
#include <link.h>

#include <cstring>

#include "os/pages.hpp"
#include "preload/next.hpp"

extern "C" void* __libc_stack_end;

namespace furrow::preload {
namespace {

bool is_in_libc(uint64_t address) noexcept {
    return library_of(reinterpret_cast<void*>(address)) ==
           library_of(reinterpret_cast<void*>(gnu_get_libc_version));
}

/// glibc keeps the heaps of further threads at multiples of 64 MiB. Each starts with the address of its
/// arena, which follows such a header, then that of the heap before, its size, and how much of it is
/// accessible.
void disown_arenas(const Region& region, ProcessMemory& memory) noexcept {
    constexpr uint64_t alignment = 64U << 20U;
    constexpr uint64_t longest_header = 64;
    for (uint64_t heap = os::round_up(region.start, alignment); heap < region.end; heap += alignment) {
        if (!memory.is_touched(heap)) continue;
        const uint64_t size = memory.word_at(heap + 16);
        const uint64_t accessible = memory.word_at(heap + 24);
        if (memory.word_at(heap) % alignment - 1 < longest_header &&
            memory.word_at(heap + 8) % alignment == 0 && size != 0 && size <= accessible &&
            accessible <= alignment && accessible % small_page == 0)
            heap_map.set_owner(heap, accessible, PageOwner::outsider);
    }
}

/// A stack that glibc has made lies right above its guard. Any other may share its region with anything.
bool is_above_guard(const Region& region, ProcessMemory& memory) noexcept {
    const Region* const below = memory.region_of(region.start - 1);
    return region.kind == Region::anonymous && below != nullptr && !below->is_readable;
}

/// Where the descriptor of the lowest thread in the region is, alive or not; 0 if there is none.
uint64_t find_thread_descriptor([[maybe_unused]] const Region& region,
                                [[maybe_unused]] ProcessMemory& memory) noexcept {
#if defined(__x86_64__)
    // The ABI has its first and third words point to itself, and the sixth is the stack protector's value.
    constexpr size_t alignment = 8;  // words
    const uint64_t protector = memory.word_at(own_thread_pointer() + 40);
    for (uint64_t page = region.start; page < region.end; page += small_page) {
        if (heap_map.owner_of(page) != PageOwner::unknown) break;
        if (!memory.is_touched(page)) continue;
        const std::span words = memory.words(page, page + small_page);
        for (size_t place = 0; place < words.size(); place += alignment) {
            const uint64_t address = page + place * 8;
            if (words[place] == address && words[place + 2] == address && words[place + 5] == protector)
                return address;
        }
    }
#endif
    return 0;
}

/// Sets Region::live_start of the stacks.
void trim_stacks(const ExitingThread& own, const StoppedThreads& others, ProcessMemory& memory) noexcept {
    const auto for_each_thread = [&](auto visit) {
        visit(own.stack_start, own_thread_pointer());
        others.for_each(
            [&](const StoppedThread& thread) { visit(thread.stack_start, thread.thread_pointer); });
    };
    for (Region& region : memory.regions()) {
        if (!region.has_data || (region.kind != Region::main_stack && !is_above_guard(region, memory)))
            continue;
        const uint64_t descriptor =
            region.kind == Region::main_stack ? 0 : find_thread_descriptor(region, memory);
        bool has_thread = false;
        for_each_thread([&](uint64_t stack_start, uint64_t thread_pointer) {
            const bool is_its_own =
                descriptor != 0 ? thread_pointer == descriptor : region.contains(thread_pointer);
            has_thread = has_thread || is_its_own;
            // A thread on another stack, a fiber's or a signal handler's, may use all of its own.
            if (region.contains(stack_start) &&
                (region.kind == Region::main_stack || (is_its_own && stack_start < thread_pointer)))
                region.live_start = stack_start & ~uint64_t{7};
        });
        // glibc keeps the stack of a thread that has ended, for the next one.
        if (descriptor != 0 && !has_thread && others.missed() == 0) region.live_start = descriptor;
    }
}

bool may_have_roots(const Region& region) noexcept {
    // The tracer's buffers are among the shared files.
    return region.is_readable && region.has_data && region.kind != Region::device &&
           (!region.is_shared || region.kind == Region::shared_memory);
}

}  // namespace

ExitingThread::ExitingThread(Frame start) noexcept : stack_start(start.stack_pointer) {
    size_t count = 0;
    const auto keep = [&](uint64_t word) {
        if (count < std::size(registers)) registers[count++] = word;
    };
    Frame frame = start;
    while (!is_in_libc(frame.return_address)) {
        if (!step_out(frame)) return;
    }
    // The first of libc's functions is the one that runs the handlers. It has saved the registers.
    for (size_t depth = 0; is_in_libc(frame.return_address); ++depth) {
        const uint64_t bottom = frame.stack_pointer;
        if (!step_out(frame)) break;
#if defined(__x86_64__)
        // They are right below the return address. The second function is exit(), which saves none.
        const uint64_t saved = depth == 1 ? 0 : std::min<uint64_t>(frame.stack_pointer - bottom, 7 * 8);
#else
        const uint64_t saved = std::min<uint64_t>(frame.stack_pointer - bottom, 24 * 8);
#endif
        for (uint64_t address = frame.stack_pointer - saved; address < frame.stack_pointer; address += 8) {
            if (furrow_adapter_is_readable(address)) keep(*reinterpret_cast<const uint64_t*>(address));
        }
        keep(frame.frame_pointer);
    }
    stack_start = frame.stack_pointer;
    // After main() has returned, only the entry point is left, whose frame ends where the arguments begin.
    constexpr uint64_t entry_frame = 64;
    if (reinterpret_cast<uintptr_t>(__libc_stack_end) - stack_start <= entry_frame)
        std::ranges::fill(registers, 0);
}

void note_owners_of_libraries(const void* allocator) noexcept {
    const auto note = [](dl_phdr_info* library, size_t /*size*/, void* allocators_address) {
        const std::span segments(library->dlpi_phdr, library->dlpi_phnum);
        const auto has = [&](const void* address) {
            return std::ranges::any_of(segments, [&](const Elf64_Phdr& segment) {
                return segment.p_type == PT_LOAD &&
                       reinterpret_cast<uintptr_t>(address) - library->dlpi_addr - segment.p_vaddr <
                           segment.p_memsz;
            });
        };
        const char* const slash = std::strrchr(library->dlpi_name, '/');
        const std::string_view name = slash != nullptr ? slash + 1 : library->dlpi_name;
        const bool is_tracers = name.starts_with("libfurrow.so") ||
                                name.starts_with("libfurrow-profile.so") ||
                                (name.starts_with("liblttng-ust-") && name.find("-wrapper.so") != name.npos);
        const PageOwner owner = has(reinterpret_cast<void*>(gnu_get_libc_version)) ? PageOwner::libc
                                : is_tracers || has(allocators_address)            ? PageOwner::outsider
                                                                                   : PageOwner::program;
        for (const Elf64_Phdr& segment : segments) {
            if (segment.p_type == PT_LOAD && (segment.p_flags & PF_W) != 0)
                heap_map.set_owner(library->dlpi_addr + segment.p_vaddr, segment.p_memsz, owner);
        }
        return 0;
    };
    dl_iterate_phdr(note, const_cast<void*>(allocator));
}

void add_roots(const ExitingThread& own, const StoppedThreads& others, ProcessMemory& memory,
               Reachability& search) noexcept {
    const auto add_thread = [&](std::span<const uint64_t> registers, uint64_t stack_start,
                                uint64_t thread_pointer) {
        for (const uint64_t word : registers) search.add_root(word);
        search.keep_block_around(stack_start);
        search.keep_block_around(thread_pointer);
    };
    add_thread(own.registers, own.stack_start, own_thread_pointer());
    others.for_each([&](const StoppedThread& thread) {
        add_thread(thread.registers, thread.stack_start, thread.thread_pointer);
    });

    heap_map.disown_itself();
    for (const Region& region : memory.regions()) {
        if (region.kind == Region::anonymous && may_have_roots(region)) disown_arenas(region, memory);
    }
    trim_stacks(own, others, memory);
    for (const Region& region : memory.regions()) {
        for (uint64_t start = region.live_start, end = 0; start < region.end && may_have_roots(region);
             start = end) {
            end = os::round_up(start + 1, small_page);
            const PageOwner owner = heap_map.owner_of(start);
            const bool is_heap = region.kind == Region::break_heap && owner == PageOwner::unknown;
            if (owner != PageOwner::outsider && !is_heap && memory.is_touched(start))
                search.add_roots(start, end, owner);
        }
    }
}

}  // namespace furrow::preload
