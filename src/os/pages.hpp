#pragma once

#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>
#include <cstddef>
#include <cstdint>

#include "os/futex.hpp"

namespace furrow::os {

constexpr uint64_t round_up(uint64_t value, uint64_t power_of_two) noexcept {
    return (value + power_of_two - 1) & ~(power_of_two - 1);
}

/// Makes the kernel supply the pages of a writable mapping now, with their content kept. Returns false if
/// its file system is full, where a store would have raised SIGBUS. Async-signal-safe.
/// Pages that `exist` already are only mapped, which the kernel does many at a time.
inline bool commit_pages(std::byte* start, size_t size, bool exist = false) noexcept {
    // MADV_POPULATE_READ and _WRITE, which older headers lack.
    const int advice = exist ? 22 : 23;
    const auto page = static_cast<uintptr_t>(getpagesize());
    const uintptr_t end = reinterpret_cast<uintptr_t>(start) + size;
    uintptr_t address = reinterpret_cast<uintptr_t>(start) & ~(page - 1);
    if (madvise(reinterpret_cast<void*>(address), end - address, advice) == 0) return true;
    if (errno != EINVAL) return false;
    // Before Linux 5.14: an atomic addition of zero, which disturbs no other writer.
    for (; address < end; address += page) {
        if (!futex_add(reinterpret_cast<void*>(address), 0) && errno == EFAULT) return false;
    }
    return true;
}

}  // namespace furrow::os
