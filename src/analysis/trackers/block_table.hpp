#pragma once

#include <sys/mman.h>

#include "analysis/model/observer.hpp"

namespace furrow::analysis {

/// Live blocks by their address, which is never zero. A large heap's table fits no cache, and the libraries'
/// maps cannot be reported what to fetch ahead; so this is one array, probed linearly.
class BlockTable {
public:
    struct Entry {
        uint64_t pointer = 0;
        Block block;
    };

    [[gnu::always_inline]] void prefetch(uint64_t pointer) const {
        const Entry* const entry = entries_.data() + home_of(pointer);
        __builtin_prefetch(entry);
        __builtin_prefetch(
            reinterpret_cast<const char*>(reinterpret_cast<uintptr_t>(entry) + 2 * sizeof(Entry)));
    }

    /// Returns the pointer's entry, or else the empty one where it would go. It lasts until the table
    /// changes.
    Entry& find(uint64_t pointer) { return entries_[place_of(pointer)]; }
    const Entry& find(uint64_t pointer) const { return entries_[place_of(pointer)]; }

    /// `empty` is what find() gave for `pointer`.
    [[gnu::always_inline]] void fill(Entry& empty, uint64_t pointer, const Block& block) {
        empty = {pointer, {block.size, block.stack, block.thread, block.time, block.count}};
        // A small table is kept sparse, because mispredicted probes cost more than its memory does.
        constexpr size_t large = 1 << 20;
        if (++count_ > (mask_ < large ? mask_ / 8 * 3 : mask_ / 8 * 5)) [[unlikely]]
            grow();
    }

    void erase(Entry& entry) {
        auto hole = static_cast<size_t>(&entry - entries_.data());
        for (size_t next = (hole + 1) & mask_; entries_[next].pointer != 0; next = (next + 1) & mask_) {
            if (((next - home_of(entries_[next].pointer)) & mask_) >= ((next - hole) & mask_))
                entries_[std::exchange(hole, next)] = entries_[next];
        }
        entries_[hole].pointer = 0;
        --count_;
    }

    /// Includes the empty entries.
    const std::vector<Entry>& entries() const { return entries_; }

private:
    size_t home_of(uint64_t pointer) const {
        return WordHash()(pointer >> 3U) * 0x9E37'79B9'7F4A'7C15 >> 32U & mask_;
    }

    size_t place_of(uint64_t pointer) const {
        size_t place = home_of(pointer);
        while (entries_[place].pointer != pointer && entries_[place].pointer != 0)
            place = (place + 1) & mask_;
        return place;
    }

    [[gnu::noinline]] void grow() {
        mask_ = 2 * mask_ + 1;
        std::vector<Entry> larger;
        larger.reserve(mask_ + 1);
        // With small pages, most probes of a large table would first miss the processor's table of pages.
        constexpr uintptr_t huge_page = 2 << 20;
        const uintptr_t begin =
            (reinterpret_cast<uintptr_t>(larger.data()) + huge_page - 1) / huge_page * huge_page;
        const uintptr_t end = reinterpret_cast<uintptr_t>(larger.data() + mask_ + 1);
        if (end >= begin + huge_page) madvise(reinterpret_cast<void*>(begin), end - begin, MADV_HUGEPAGE);
        larger.resize(mask_ + 1);
        for (const Entry& entry : std::exchange(entries_, std::move(larger))) {
            if (entry.pointer != 0) find(entry.pointer) = entry;
        }
    }

    size_t mask_ = 15;
    size_t count_ = 0;
    std::vector<Entry> entries_ = std::vector<Entry>(mask_ + 1);
};

}  // namespace furrow::analysis
