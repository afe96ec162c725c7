#pragma once

#include "analysis/timeline/departures.hpp"
#include "analysis/trackers/pass.hpp"

namespace furrow::analysis {

/// Picks, for each stack, the very blocks that it leaked and that it held at the heap's peak. The other
/// allocations of the same line may all have been freed in good time.
class NotableBlocks final : public Observer {
public:
    static constexpr size_t kept_per_stack = 10;

    /// After the pass. Each result is by stack, and has the largest blocks first.
    /// leaked() has one such for each shm::Verdict.
    static std::array<std::vector<std::vector<Block>>, shm::verdict_count> leaked(Pass& pass);
    std::vector<std::vector<Block>> held_at(const Pass& pass, int64_t peak_time) const;

    /// Keeps `blocks` in that order, the earliest first among equals, and no longer than `kept_per_stack`.
    static void keep_if_large(std::vector<Block>& blocks, const Block& block);

    Topics topics() const override { return {.heap = true}; }
    void process_ended(const Process& process, int64_t time) override;
    void block_allocated(const Thread& thread, const Block& block, int64_t time, uint64_t) override;
    void block_freed(const Thread& thread, const Block& block, int64_t time, uint64_t) override;

private:
    /// The blocks of one stack that were live at the peak of `peak_time`, and have been freed since.
    struct Survivors {
        int64_t peak_time = INT64_MIN;
        /// When the first of them was freed.
        int64_t until = INT64_MIN;
        std::vector<Block> blocks = {};
    };

    struct Heap {
        uint64_t bytes = 0;
        /// When its process ended, if it no longer counts in `live_bytes_`.
        std::optional<int64_t> withdrawn_at = {};
    };

    /// `bytes` is negative for a block that is freed.
    void change(const Process& process, int64_t bytes);

    Departures departures_;
    /// By process.
    std::vector<Heap> heaps_;
    /// By stack.
    std::vector<Survivors> survivors_;
    uint64_t live_bytes_ = 0;
    uint64_t peak_bytes_ = 0;
    int64_t peak_time_ = INT64_MIN;
};

}  // namespace furrow::analysis
