#include "analysis/timeline/notable_blocks.hpp"

#include <algorithm>

#include "analysis/trackers/verdicts.hpp"

namespace furrow::analysis {

void NotableBlocks::keep_if_large(std::vector<Block>& blocks, const Block& block) {
    const auto comes_first = [](const Block& left, const Block& right) {
        return left.size != right.size ? left.size > right.size : left.time < right.time;
    };
    if (blocks.size() == kept_per_stack) {
        if (!comes_first(block, blocks.back())) return;
        blocks.pop_back();
    }
    blocks.insert(std::ranges::upper_bound(blocks, block, comes_first), block);
}

void NotableBlocks::process_ended(const Process& process, int64_t time) {
    departures_.note(process, time);
    Heap& heap = element(heaps_, process.number);
    if (!process.has_ended && std::exchange(heap.withdrawn_at, std::nullopt)) live_bytes_ += heap.bytes;
}

void NotableBlocks::change(const Process& process, int64_t bytes) {
    departures_.take_others(process, [&](const Process& other, int64_t end) {
        Heap& heap = heaps_[other.number];
        if (!std::exchange(heap.withdrawn_at, end)) live_bytes_ -= heap.bytes;
    });
    Heap& heap = element(heaps_, process.number);
    heap.bytes += static_cast<uint64_t>(bytes);
    if (!heap.withdrawn_at) live_bytes_ += static_cast<uint64_t>(bytes);
}

void NotableBlocks::block_allocated(const Thread& thread, const Block& block, int64_t time, uint64_t) {
    change(*thread.process, static_cast<int64_t>(block.size));
    if (live_bytes_ <= peak_bytes_) return;
    peak_bytes_ = live_bytes_;
    peak_time_ = time;
}

void NotableBlocks::block_freed(const Thread& thread, const Block& block, int64_t time, uint64_t) {
    change(*thread.process, static_cast<int64_t>(0 - block.size));
    if (block.time > peak_time_) return;
    Survivors& survivors = element(survivors_, block.stack);
    if (survivors.peak_time != peak_time_) survivors = {peak_time_, time};
    keep_if_large(survivors.blocks, block);
}

std::array<std::vector<std::vector<Block>>, shm::verdict_count> NotableBlocks::leaked(Pass& pass) {
    std::array<std::vector<std::vector<Block>>, shm::verdict_count> result;
    Verdicts(pass).for_each_block([&](const Block& block, const Fate& fate) {
        keep_if_large(element(result[size_t(fate.verdict)], block.stack), block);
    });
    return result;
}

std::vector<std::vector<Block>> NotableBlocks::held_at(const Pass& pass, int64_t peak_time) const {
    std::vector<std::vector<Block>> result;
    const auto keep_if_older = [&](const Block& block) {
        const Heap& heap = heaps_[pass.threads()[block.thread].process->number];
        if (block.time <= peak_time && heap.withdrawn_at.value_or(INT64_MAX) >= peak_time)
            keep_if_large(element(result, block.stack), block);
    };
    pass.heap().for_each_live_block(keep_if_older);
    for (const Survivors& survivors : survivors_) {
        if (survivors.until >= peak_time) std::ranges::for_each(survivors.blocks, keep_if_older);
    }
    return result;
}

}  // namespace furrow::analysis
