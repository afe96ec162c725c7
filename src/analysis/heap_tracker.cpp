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

inline StackNumber HeapTracker::stack_of(Heap& heap, Process& process, const ctf::Event& event,
                                         const Reading& reading) {
    const uint64_t id = read_number(event, reading.fields[2]);
    const uint64_t key = id != 0 ? id : read_number(event, reading.instruction);
    if (key == 0) return 0;
    KnownStack& known = heap.stacks[key];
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

inline void HeapTracker::tell_freed(Heap& heap, const Thread& thread, const Block& block, int64_t time) {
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
bool HeapTracker::was_displaced(Heap& heap, const Thread& thread, uint64_t pointer) {
    const auto found = heap.displaced.find(pointer);
    if (found == heap.displaced.end()) return false;
    const auto block = heap.blocks.find(pointer);
    const bool is_own = block != heap.blocks.end() && block->second.thread == thread.number;
    const bool was_under_way = !is_own && (thread.events == 1 || found->second.time >= thread.previous);
    if (!was_under_way || --found.value().count == 0) heap.displaced.erase(found);
    if (was_under_way) --oddities_.missed_frees;
    return was_under_way;
}

void HeapTracker::allocate(const Thread& thread, const ctf::Event& event, const Reading& reading,
                           int64_t time) {
    Process& process = *thread.process;
    Heap& heap = element(heaps_, process.number);
    const uint64_t pointer =
        read_number(event, reading.fields[5]) == 0 ? read_number(event, reading.fields[1]) : 0;
    uint64_t size = read_number(event, reading.fields[0]);
    // Even a failed call may be the one that defines its stack.
    const StackNumber stack = stack_of(heap, process, event, reading);
    if (reading.meaning == Meaning::allocation) {
        size *= read_number(event, reading.fields[4], 1);
    } else if (const uint64_t old = read_number(event, reading.fields[4]); pointer != 0 || size == 0) {
        if (heap.displaced.empty() || !was_displaced(heap, thread, old)) release(thread, old, time);
    }
    if (pointer == 0) {
        if (size != 0) ++oddities_.failed_allocations;
        return;
    }
    const Block block{size, stack, thread.number};
    if (const auto [entry, is_new] = heap.blocks.try_emplace(pointer, block); !is_new) [[unlikely]]
        collide(heap, thread, pointer, entry.value(), block, time);
    heap.live_bytes += size;
    for (Observer* observer : audience_) observer->block_allocated(thread, block, time, heap.live_bytes);
}

/// Prefers the thread's own block, then one of a thread with its name.
Block HeapTracker::take_among_namesakes(Heap& heap, const Thread& thread, uint64_t pointer) {
    const auto closeness = [&](const Block& block) {
        return block.thread == thread.number ? 2 : int(threads_[block.thread].name == thread.name);
    };
    Block& first = heap.blocks.at(pointer);
    auto [chosen, last] = heap.namesakes.equal_range(pointer);
    for (auto other = chosen; other != last; ++other) {
        if (closeness(other->second) > closeness(chosen->second)) chosen = other;
    }
    if (closeness(first) >= closeness(chosen->second)) std::swap(first, chosen->second);
    return heap.namesakes.extract(chosen).mapped();
}

void HeapTracker::release(const Thread& thread, uint64_t pointer, int64_t time) {
    if (pointer == 0) return;
    Heap& heap = element(heaps_, thread.process->number);
    const auto found = heap.blocks.find(pointer);
    if (found == heap.blocks.end()) {
        ++(thread.process->forked_from != nullptr ? oddities_.inherited_frees : oddities_.unknown_frees);
    } else if (!heap.namesakes.empty() && heap.namesakes.contains(pointer)) {
        tell_freed(heap, thread, take_among_namesakes(heap, thread, pointer), time);
    } else {
        const Block block = found->second;
        heap.blocks.erase(found);
        tell_freed(heap, thread, block, time);
    }
}

void HeapTracker::for_each_live_block(const std::function<void(const Block&)>& visit) const {
    for (const Heap& heap : heaps_) {
        for (const auto& [pointer, block] : heap.blocks) visit(block);
        for (const auto& [pointer, block] : heap.namesakes) visit(block);
    }
}

}  // namespace furrow::analysis
