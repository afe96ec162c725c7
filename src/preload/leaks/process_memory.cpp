#include "preload/leaks/process_memory.hpp"

#include <sys/uio.h>

namespace furrow::preload {
namespace {

/// With room for those that the check itself adds, and threads that still run.
size_t count_regions() noexcept {
    size_t count = 0;
    const Workspace<char> buffer(small_page);
    ProcFile("/proc/thread-self/maps").for_each_line(buffer, [&](std::string_view /*line*/) { ++count; });
    return 2 * count + 64;
}

Region::Kind kind_of(std::string_view name) noexcept {
    if (name == "[heap]") return Region::break_heap;
    if (name == "[stack]") return Region::main_stack;
    if (name.empty() || name.starts_with("[anon:")) return Region::anonymous;
    for (const std::string_view start : {"/dev/zero", "/SYSV", "/memfd:", "/anon_hugepage", "[anon_shmem:"}) {
        if (name.starts_with(start)) return Region::shared_memory;
    }
    const bool is_file =
        name.starts_with('/') && (!name.starts_with("/dev/") || name.starts_with("/dev/shm/"));
    return is_file ? Region::file : Region::device;
}

/// From a line such as "7f00-7f10 rw-p 00000000 08:01 42   /usr/lib/libc.so.6".
Region parse_region(std::string_view line) noexcept {
    const uint64_t start = number_of(take_word(line, '-'), 16);
    const uint64_t end = number_of(take_word(line), 16);
    const std::string_view rights = take_word(line);
    const auto has = [&](char right) { return std::ranges::count(rights, right) != 0; };
    for (int field = 0; field < 3; ++field) take_word(line);
    Region region{start, end, start, kind_of(take_word(line)), has('r'), has('w'), has('x'), has('s'), false};
    // Not every kernel counts the pages that have been written, and a small region is soon looked through.
    constexpr uint64_t small_region = 16U << 20U;
    region.has_data = region.is_writable && end - start <= small_region;
    return region;
}

}  // namespace

ProcessMemory::ProcessMemory(bool is_still) noexcept : is_still_(is_still), regions_(count_regions()) {
    if (buffers_.empty()) return;
    const auto own = reinterpret_cast<uintptr_t>(&thread_);
    has_page_map_ = is_touched(own);
    if (word_at(own) == static_cast<uint64_t>(thread_)) read_regions();
}

void ProcessMemory::read_regions() noexcept {
    size_t count = 0;
    const auto take_line = [&](std::string_view line) {
        if (!line.empty() && (line[0] < 'A' || line[0] > 'Z') && count++ < regions_.size())
            regions_[count - 1] = parse_region(line);
        if (count == 0 || count > regions_.size()) return;
        Region& region = regions_[count - 1];
        const std::string_view key = take_word(line);
        if (key == "Anonymous:" || key == "Swap:" || key == "Private_Hugetlb:" ||
            (key == "Rss:" && region.kind == Region::shared_memory))
            region.has_data = region.has_data || take_word(line) != "0";
    };
    if (ProcFile("/proc/thread-self/smaps").for_each_line(buffers_[0].text, take_line) &&
        count <= regions_.size())
        region_count_ = count;
}

Region* ProcessMemory::region_of(uint64_t address) const noexcept {
    const std::span all = regions();
    const auto found = std::ranges::upper_bound(all, address, {}, &Region::end);
    return found != all.end() && found->contains(address) ? &*found : nullptr;
}

bool ProcessMemory::is_readable(uint64_t address) noexcept {
    const uint64_t page = address / small_page;
    uint64_t& known = buffers_[0].readable_pages[page % std::size(buffers_[0].readable_pages)];
    if (known != page + 1 && furrow_adapter_is_readable(page * small_page)) known = page + 1;
    return known == page + 1;
}

bool ProcessMemory::copy(uint64_t address, void* to, size_t size) const noexcept {
    const iovec local{to, size};
    const iovec remote{reinterpret_cast<void*>(address), size};
    return kernel_call(SYS_process_vm_readv, thread_, &local, 1, &remote, 1, 0) == static_cast<long>(size);
}

std::span<const uint64_t> ProcessMemory::words(uint64_t start, uint64_t end) noexcept {
    const size_t count = end > start ? (end - start) / 8 : 0;
    if (count == 0) return {};
    if (is_still_) return {reinterpret_cast<const uint64_t*>(start), is_readable(start) ? count : 0};
    return {buffers_[0].copy, copy(start, buffers_[0].copy, count * 8) ? count : 0};
}

uint64_t ProcessMemory::word_at(uint64_t address) noexcept {
    uint64_t word = 0;
    if (address % 8 != 0) return 0;
    if (is_still_) return is_readable(address) ? *reinterpret_cast<const uint64_t*>(address) : 0;
    return copy(address, &word, sizeof word) ? word : 0;
}

bool ProcessMemory::is_touched(uint64_t address) noexcept {
    if (!has_page_map_) return true;
    const uint64_t page = address / page_size_;
    uint64_t* const window = buffers_[0].window;
    if (const uint64_t start = page - page % window_pages; start != window_start_) {
        window_start_ = start;
        const long size =
            kernel_call(SYS_pread64, page_map_.descriptor(), window, window_pages * 8, start * 8);
        std::fill(window + std::max(size, 0L) / 8, window + window_pages, UINT64_MAX);
    }
    // The two top bits say that the page is present, and that it is swapped out.
    return window[page % window_pages] >> 62U != 0;
}

}  // namespace furrow::preload
