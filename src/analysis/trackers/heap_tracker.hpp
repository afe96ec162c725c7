#pragma once

#include <span>
#include <unordered_map>

#include "analysis/model/typed_event.hpp"
#include "analysis/trackers/block_table.hpp"
#include "analysis/trackers/leak_checks.hpp"

namespace furrow::analysis {

/// Turns allocations and releases into blocks, and keeps the live blocks of each process.
class alignas(64) HeapTracker {
public:
    struct Anomalies {
        /// Frees of blocks that were allocated before the trace, or whose allocation was lost.
        uint64_t unknown_frees = 0;
        /// The same in a forked child, whose first blocks are copies of its parent's and are counted there.
        uint64_t inherited_frees = 0;
        /// Blocks whose address was given out again, so that they must have been freed.
        uint64_t missed_frees = 0;
        uint64_t failed_allocations = 0;
        /// Allocations whose stack id was never defined.
        uint64_t undefined_stacks = 0;
    };

    HeapTracker(Observers observers, const std::deque<Thread>& threads, StackTable& stacks)
        : observers_(std::move(observers)), threads_(threads), stacks_(stacks) {}

    // These three run on the thread that reads the trace. The BatchQueue must be drained before
    // define_stack().
    bool knows_stack(const ctf::Event& event, const Binding& binding) const;
    void define_stack(const ctf::Event& event, const Binding& binding);
    /// Fills `typed.heap`, `typed.has_stack_id` and `typed.sampling_interval`.
    static void read(const ctf::Event& event, const Binding& binding, TypedEvent& typed);

    [[gnu::always_inline]] void prefetch(const TypedEvent& typed) const {
        if (const uint32_t process = typed.thread->process->number; process < heaps_.size())
            heaps_[process].blocks.prefetch(typed.role == Role::release ? typed.heap.freed
                                                                        : typed.heap.allocated);
    }
    void take(const TypedEvent& typed);

    /// The stack of any event that has one. The BatchQueue must be drained.
    StackNumber stack_of(Process& process, const ctf::Event& event, const Binding& binding);

    void for_each_live_block(const std::function<void(const Block&)>& visit) const;
    void for_each_live_block(uint32_t process, const std::function<void(const Block&)>& visit) const;
    void for_each_live_address(uint32_t process,
                               const std::function<void(uint64_t, const Block&)>& visit) const;
    /// Null if the process has no live block at that address.
    const Block* find_block(uint32_t process, uint64_t pointer) const;
    /// Drops their blocks, and tells no observer.
    void forget_ended_processes();
    const Anomalies& anomalies() const { return anomalies_; }
    /// The longest that an allocation was sampled with, in bytes; 0 if none was.
    uint64_t sampling_interval() const { return sampling_interval_; }

    /// They belong to the thread that reads the trace.
    LeakChecks& checks() { return checks_; }
    const LeakChecks& checks() const { return checks_; }

private:
    struct KnownStack {
        StackNumber number = 0;
        uint32_t generation = 0;
        uint64_t redefinitions = 0;
    };
    /// A block's address was given out again while it was live.
    struct Displacement {
        int64_t time;
        uint64_t count;
    };
    struct Heap {
        BlockTable blocks;
        /// Without process ids, blocks of several processes can have one address. All but the first are kept
        /// here.
        std::unordered_multimap<uint64_t, Block> duplicates;
        WordMap<uint64_t, Displacement> displaced;
        /// By stack id, or by the address of the `ip` context.
        WordMap<uint64_t, KnownStack> stacks;
        uint64_t live_bytes = 0;
    };

    void free_block(Heap& heap, const Thread& thread, uint64_t pointer, int64_t time);
    void weigh_sample(Block& block, uint32_t interval);
    void free_unknown_block(const Process& process, uint64_t pointer, int64_t time);
    StackNumber stack_of(Heap& heap, Process& process, const TypedEvent& typed);

    void collide(Heap& heap, const Thread& thread, uint64_t pointer, Block& old, const Block& block,
                 int64_t time);
    bool was_displaced(Heap& heap, const TypedEvent& typed);
    Block take_duplicate(Heap& heap, const Thread& thread, uint64_t pointer);
    void notify_freed(Heap& heap, const Thread& thread, const Block& block, int64_t time);

    Observers observers_;
    const std::deque<Thread>& threads_;
    StackTable& stacks_;
    /// By process.
    std::vector<Heap> heaps_;
    /// By stack id.
    WordMap<uint64_t, std::vector<uint64_t>> definitions_;
    uint64_t redefinitions_ = 0;
    Anomalies anomalies_;
    /// By thread: the address of the block that it has allocated last, until it frees any.
    std::vector<uint64_t> latest_blocks_;
    uint64_t sampling_interval_ = 0;
    /// From 0 to 1: what weigh_sample() adds before it rounds down.
    double rounding_ = 0.5;
    LeakChecks checks_;
};

}  // namespace furrow::analysis
