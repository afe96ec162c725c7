#pragma once

#include "preload/leaks/kernel_calls.hpp"
#include "preload/leaks/workspace.hpp"

namespace furrow::preload {

/// One of the process's mappings.
struct Region {
    enum Kind : uint8_t { anonymous, file, shared_memory, device, break_heap, main_stack };

    uint64_t start;
    uint64_t end;
    /// Of a stack: what is below this has been left by calls that have returned.
    uint64_t live_start;
    Kind kind;
    bool is_readable;
    bool is_writable;
    bool is_executable;
    bool is_shared;
    /// Whether the process may have stored anything there.
    bool has_data;

    bool contains(uint64_t address) const noexcept { return address >= start && address < end; }
};

/// Reads the process's own memory, and never faults.
class ProcessMemory {
public:
    /// Unless it `is_still`, other threads may unmap memory at any time, and the kernel has to copy it.
    explicit ProcessMemory(bool is_still) noexcept;

    /// False if /proc has not told the mappings, or memory cannot be read.
    explicit operator bool() const noexcept { return region_count_ != 0; }

    /// By address.
    std::span<Region> regions() const noexcept { return regions_.first(region_count_); }
    /// Null if nothing is mapped there.
    Region* region_of(uint64_t address) const noexcept;

    /// The whole words from `start`, which is aligned, to `end`, which is in the same small page or at its
    /// end. They last until the next call. None if they cannot be read.
    std::span<const uint64_t> words(uint64_t start, uint64_t end) noexcept;
    /// 0 if it cannot be read. It leaves what words() has given intact.
    uint64_t word_at(uint64_t address) noexcept;

    /// False for a page that is neither in RAM nor swapped out. To read it would make the kernel supply it.
    bool is_touched(uint64_t address) noexcept;

private:
    static constexpr size_t window_pages = 512;

    struct Buffers {
        char text[8192];
        uint64_t copy[small_page / 8];
        /// The entries of /proc's pagemap from `window_start_` on.
        uint64_t window[window_pages];
        /// A cache, by the page's number.
        uint64_t readable_pages[1U << 14U];
    };

    void read_regions() noexcept;
    bool is_readable(uint64_t address) noexcept;
    bool copy(uint64_t address, void* to, size_t size) const noexcept;

    bool is_still_;
    long thread_ = kernel_call(SYS_gettid);
    uint64_t page_size_ = static_cast<uint64_t>(getpagesize());
    Workspace<Buffers> buffers_{1};
    Workspace<Region> regions_;
    size_t region_count_ = 0;
    ProcFile page_map_{"/proc/thread-self/pagemap"};
    bool has_page_map_ = true;
    uint64_t window_start_ = UINT64_MAX;
};

}  // namespace furrow::preload
