#pragma once

#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>
#include <cstddef>
#include <cstdint>

#include "os/futex.hpp"

namespace furrow::os {

/// In bytes, on x86-64, and on AArch64 with pages of 4 KiB.
inline constexpr size_t huge_page = 2U << 20U;

constexpr uint64_t round_up(uint64_t value, uint64_t power_of_two) noexcept {
    return (value + power_of_two - 1) & ~(power_of_two - 1);
}

/// Calls `visit` with the start of each page of the range, until it returns false.
template <typename Visit>
bool for_each_page(const std::byte* start, size_t size, Visit visit) noexcept {
    const auto page = static_cast<uintptr_t>(getpagesize());
    const uintptr_t end = reinterpret_cast<uintptr_t>(start) + size;
    for (uintptr_t address = reinterpret_cast<uintptr_t>(start) & ~(page - 1); address < end;
         address += page) {
        if (!visit(reinterpret_cast<std::byte*>(address))) return false;
    }
    return true;
}

/// Makes the kernel supply the pages of a writable mapping now, with their content kept. Returns false if its
/// file is too short or its file system is full, where a store would have raised SIGBUS. It uses only
/// futexes, which sandboxes allow; if those are refused, it assumes that there is room. Async-signal-safe.
inline bool commit_pages(std::byte* start, size_t size) noexcept {
    return for_each_page(start, size, [](std::byte* page) {
        return may_make(Calls::futex_update) ? probe_for_writing(page) != EFAULT : futex_wake(page);
    });
}

/// The same for the tools, with one call for all the pages where the kernel has it (Linux 5.14).
inline bool commit_pages_at_once(std::byte* start, size_t size) noexcept {
    constexpr int populate_write = 23;  // which older headers lack
    const size_t excess = reinterpret_cast<uintptr_t>(start) % static_cast<uintptr_t>(getpagesize());
    return madvise(start - excess, size + excess, populate_write) == 0 ||
           (errno == EINVAL && commit_pages(start, size));
}

/// Fills the page tables for committed pages. At a load the kernel maps sixteen of them, at a store only one.
inline void map_committed_pages(const std::byte* start, size_t size) noexcept {
    for_each_page(start, size, [](const std::byte* page) {
        asm volatile("" : : "r"(*reinterpret_cast<const volatile char*>(page)));
        return true;
    });
}

}  // namespace furrow::os
