#include "analysis/heap_tracker.hpp"

namespace furrow::analysis {
namespace {

/// Frames beyond this are left out. Furrow records 128.
constexpr uint64_t deepest_stack = 1024;
/// Each matters only while one realloc() runs.
constexpr size_t most_displacements = 1 << 16;

}  // namespace

size_t HeapTracker::CodesHash::operator()(const std::vector<Code>& codes) const {
    size_t hash = 0;
    for (const Code code : codes) hash = WordHash()(hash + code);
    return hash;
}

StackNumber HeapTracker::intern(Process& process, std::span<const uint64_t> addresses) {
    std::vector<Code> codes;
    codes.reserve(addresses.size());
    for (const uint64_t address : addresses) codes.push_back(process.addresses.code_at(address));
    const auto [entry, is_new] =
        numbers_.try_emplace(std::move(codes), static_cast<StackNumber>(stacks_.size()));
    if (is_new) stacks_.push_back(&entry->first);
    return entry->second;
}

void HeapTracker::define_stack(uint64_t id, const ctf::Field& addresses) {
    std::vector<uint64_t>& definition = definitions_[id];
    definition.resize(std::min(addresses.size(), deepest_stack));
    for (size_t index = 0; index < definition.size(); ++index)
        definition[index] = addresses.element(index).bits();
}

[[gnu::always_inline]] inline StackNumber HeapTracker::stack_of(Heap& heap, Process& process,
                                                                const ctf::Event& event,
                                                                const Reading& reading) {
    const uint64_t id = reading.fields[2].read(event);
    const uint64_t key = id != 0 ? id : reading.instruction.read(event);
    if (key == 0) return 0;
    auto found = heap.stacks.find(key);
    KnownStack& known = found != heap.stacks.end() ? found.value() : heap.stacks[key];
    if (id != 0 && reading.fields[3] != nullptr && event.field(*reading.fields[3]).size() > 0) {
        define_stack(id, event.field(*reading.fields[3]));
        known.generation = 0;
    }
    if (known.generation == process.addresses.generation()) [[likely]]
        return known.number;
    std::span<const uint64_t> addresses(&key, 1);
    if (id != 0) {
        const auto definition = definitions_.find(id);
        if (definition == definitions_.end()) {
            ++oddities_.undefined_stacks;
            return 0;
        }
        addresses = definition->second;
    }
    known = {intern(process, addresses), process.addresses.generation()};
    return known.number;
}

[[gnu::always_inline]] inline void HeapTracker::tell_freed(Heap& heap, const Thread& thread,
                                                           const Block& block, int64_t time) {
    heap.live_bytes -= block.size;
    for (Observer* observer : audience_) observer->block_freed(thread, block, time, heap.live_bytes);
}

/// `block` has the address of `old`, which is live.
void HeapTracker::collide(Heap& heap, const Thread& thread, uint64_t pointer, Block& old, const Block& block,
                          int64_t time) {
    Block* replaced = &old;
    if (!thread.process->pid && old.thread != thread.number) {
        auto [other, last] = heap.namesakes.equal_range(pointer);
        while (other != last && other->second.thread != thread.number) ++other;
        if (other == last) {
            heap.namesakes.emplace(pointer, block);
            return;
        }
        replaced = &other->second;
    }
    tell_freed(heap, thread, std::exchange(*replaced, block), time);
    ++oddities_.missed_frees;
    if (heap.displaced.size() == most_displacements) heap.displaced.clear();
    Displacement& displacement = heap.displaced[pointer];
    displacement = {time, displacement.count + 1};
}

/// realloc() is recorded when it returns, and by then another thread may have been given the old block's
/// address. That ended the old block, and the new one there must stay.
bool HeapTracker::was_displaced(Heap& heap, const Change& change) {
    const auto found = heap.displaced.find(change.freed);
    if (found == heap.displaced.end()) return false;
    const BlockTable::Entry& entry = heap.blocks.find(change.freed);
    const bool is_own = entry.pointer != 0 && entry.block.thread == change.thread->number;
    const bool was_under_way = !is_own && found->second.time >= change.called_after;
    if (!was_under_way || --found.value().count == 0) heap.displaced.erase(found);
    if (was_under_way) --oddities_.missed_frees;
    return was_under_way;
}

[[gnu::always_inline]] inline HeapTracker::Change& HeapTracker::next_change() {
    if (change_count_ == changes_.size()) [[unlikely]]
        finish();
    return changes_[change_count_++];
}

void HeapTracker::allocate(const Thread& thread, const ctf::Event& event, const Reading& reading,
                           int64_t time) {
    Process& process = *thread.process;
    Heap& heap = element(heaps_, process.number);
    const uint64_t pointer = reading.fields[5].read(event) == 0 ? reading.fields[1].read(event) : 0;
    uint64_t size = reading.fields[0].read(event);
    heap.blocks.prefetch(pointer);
    // Even a failed call may be the one that defines its stack.
    const StackNumber stack = stack_of(heap, process, event, reading);
    uint64_t freed = 0;
    if (reading.meaning == Meaning::allocation) {
        size *= reading.fields[4].read(event, 1);
    } else if (pointer != 0 || size == 0) {
        freed = reading.fields[4].read(event);
        heap.blocks.prefetch(freed);
    }
    if (pointer == 0 && size != 0) ++oddities_.failed_allocations;
    next_change() = {&thread,
                     time,
                     freed,
                     pointer,
                     {size, stack, thread.number},
                     thread.events == 1 ? INT64_MIN : thread.previous};
}

void HeapTracker::release(const Thread& thread, uint64_t pointer, int64_t time) {
    element(heaps_, thread.process->number).blocks.prefetch(pointer);
    next_change() = {&thread, time, pointer, 0, {}, INT64_MAX};
}

/// Prefers the thread's own block, then one of a thread with its name.
Block HeapTracker::take_among_namesakes(Heap& heap, const Thread& thread, uint64_t pointer) {
    const auto closeness = [&](const Block& block) {
        return block.thread == thread.number ? 2 : int(threads_[block.thread].name == thread.name);
    };
    Block& first = heap.blocks.find(pointer).block;
    auto [chosen, last] = heap.namesakes.equal_range(pointer);
    for (auto other = chosen; other != last; ++other) {
        if (closeness(other->second) > closeness(chosen->second)) chosen = other;
    }
    if (closeness(first) >= closeness(chosen->second)) std::swap(first, chosen->second);
    return heap.namesakes.extract(chosen).mapped();
}

[[gnu::always_inline]] inline void HeapTracker::free_block(Heap& heap, const Thread& thread, uint64_t pointer,
                                                           int64_t time) {
    BlockTable::Entry& entry = heap.blocks.find(pointer);
    if (entry.pointer == 0) {
        ++(thread.process->forked_from != nullptr ? oddities_.inherited_frees : oddities_.unknown_frees);
    } else if (!heap.namesakes.empty() && heap.namesakes.contains(pointer)) {
        tell_freed(heap, thread, take_among_namesakes(heap, thread, pointer), time);
    } else {
        tell_freed(heap, thread, entry.block, time);
        heap.blocks.erase(entry);
    }
}

[[gnu::always_inline]] inline void HeapTracker::carry_out(const Change& change) {
    const Thread& thread = *change.thread;
    Heap& heap = heaps_[thread.process->number];
    if (change.freed != 0 && (change.called_after == INT64_MAX || !was_displaced(heap, change)))
        free_block(heap, thread, change.freed, change.time);
    if (change.allocated == 0) return;
    if (BlockTable::Entry& entry = heap.blocks.find(change.allocated); entry.pointer == 0) [[likely]] {
        heap.blocks.fill(entry, change.allocated, change.block);
    } else {
        collide(heap, thread, change.allocated, entry.block, change.block, change.time);
    }
    heap.live_bytes += change.block.size;
    for (Observer* observer : audience_)
        observer->block_allocated(thread, change.block, change.time, heap.live_bytes);
}

void HeapTracker::finish() {
    for (const Change& change : std::span(changes_).first(std::exchange(change_count_, 0))) carry_out(change);
}

void HeapTracker::for_each_live_block(const std::function<void(const Block&)>& visit) const {
    for (const Heap& heap : heaps_) {
        for (const auto& [pointer, block] : heap.blocks.entries()) {
            if (pointer != 0) visit(block);
        }
        for (const auto& [pointer, block] : heap.namesakes) visit(block);
    }
}

}  // namespace furrow::analysis
