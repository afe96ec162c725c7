#pragma once

#include "preload/leaks/process_memory.hpp"

namespace furrow::preload {

/// Follows pointers from the roots through the live blocks, and gives each block its verdict.
class Reachability {
public:
    /// Lists the blocks. It has none if there is no memory.
    explicit Reachability(ProcessMemory& memory) noexcept;

    /// A register, or a word of a frame.
    void add_root(uint64_t word) noexcept;
    /// Memory within one small page, apart from the blocks that lie in it. `start` is aligned.
    void add_roots(uint64_t start, uint64_t end, PageOwner owner) noexcept;
    /// For the address of a stack or of thread-local storage, which may be anywhere in a block.
    void keep_block_around(uint64_t address) noexcept;
    /// Null if the address is in no block.
    const LiveBlock* block_around(uint64_t address) noexcept;

    /// After all roots.
    void finish() noexcept;

    /// Calls `visit` with each block that is not reachable, its verdict, and for one that is indirectly lost
    /// the block that points to it.
    template <typename Visit>
    void for_each_unreachable(Visit visit) const noexcept {
        for (uint32_t index = 0; index < count_; ++index) {
            const Mark& mark = marks_[index];
            if (mark.verdict == shm::Verdict::reachable) continue;
            visit(blocks_[index].start, mark.verdict,
                  mark.verdict == shm::Verdict::indirectly_lost ? blocks_[mark.holder].start : 0);
        }
    }

private:
    static constexpr uint32_t none = UINT32_MAX;

    struct Mark {
        shm::Verdict verdict;
        bool is_pending;
        uint32_t holder;
        /// The pending blocks, whose words have yet to be followed, are a list.
        uint32_t next_pending;
    };

    /// The first block that starts after the address.
    uint32_t first_after(uint64_t address) noexcept;
    uint32_t find(uint64_t address) noexcept;
    bool is_usual_offset(const LiveBlock& block, uint64_t offset) noexcept;
    bool is_virtual_table(uint64_t address) noexcept;
    void mark(uint32_t index, shm::Verdict verdict) noexcept;
    void reach(uint64_t word, bool is_certain) noexcept;
    template <typename Visit>
    void follow_pending(Visit visit) noexcept;

    ProcessMemory& memory_;
    Workspace<LiveBlock> blocks_;
    Workspace<Mark> marks_;
    uint32_t count_ = 0;
    uint32_t first_pending_ = none;
    /// The outcome of the latest search. Most pointers lead near the one before.
    uint32_t latest_ = 0;
    /// All blocks are between these.
    uint64_t lowest_ = 0;
    uint64_t highest_ = 0;
};

}  // namespace furrow::preload
