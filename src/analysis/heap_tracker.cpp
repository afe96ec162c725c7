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

bool HeapTracker::knows_stack(const ctf::Event& event, const Reading& reading) const {
    const auto found = definitions_.find(reading.fields[2].read(event));
    const ctf::Field addresses = event.field(*reading.fields[3]);
    if (found == definitions_.end() || found->second.size() != std::min(addresses.size(), deepest_stack))
        return false;
    for (size_t index = 0; index < found->second.size(); ++index) {
        if (found->second[index] != addresses.element(index).bits()) return false;
    }
    return true;
}

void HeapTracker::define_stack(const ctf::Event& event, const Reading& reading) {
    const ctf::Field addresses = event.field(*reading.fields[3]);
    std::vector<uint64_t>& definition = definitions_[reading.fields[2].read(event)];
    if (!definition.empty()) ++redefinitions_;
    definition.resize(std::min(addresses.size(), deepest_stack));
    for (size_t index = 0; index < definition.size(); ++index)
        definition[index] = addresses.element(index).bits();
}

[[gnu::always_inline]] inline StackNumber HeapTracker::stack_of(Heap& heap, Process& process,
                                                                const Fact& fact) {
    const uint64_t& key = fact.words[stack_key];
    if (key == 0) return 0;
    const uint32_t generation = process.addresses.generation();
    const auto known = heap.stacks.find(key);
    if (known != heap.stacks.end() && known->second.generation == generation &&
        known->second.redefinitions == redefinitions_) [[likely]]
        return known->second.number;
    std::span<const uint64_t> addresses(&key, 1);
    if (fact.flag) {
        const auto definition = definitions_.find(key);
        if (definition == definitions_.end()) {
            ++oddities_.undefined_stacks;
            return 0;
        }
        addresses = definition->second;
    }
    const StackNumber number = intern(process, addresses);
    heap.stacks[key] = {number, generation, redefinitions_};
    return number;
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
bool HeapTracker::was_displaced(Heap& heap, const Fact& fact) {
    const auto found = heap.displaced.find(fact.words[freed]);
    if (found == heap.displaced.end()) return false;
    const BlockTable::Entry& entry = heap.blocks.find(fact.words[freed]);
    const bool is_own = entry.pointer != 0 && entry.block.thread == fact.thread->number;
    const bool was_under_way =
        !is_own && found->second.time >= static_cast<int64_t>(fact.words[called_after]);
    if (!was_under_way || --found.value().count == 0) heap.displaced.erase(found);
    if (was_under_way) --oddities_.missed_frees;
    return was_under_way;
}

void HeapTracker::read(const ctf::Event& event, const Reading& reading, Fact& fact) {
    auto& words = fact.words;
    if (reading.meaning == Meaning::release) {
        words[freed] = reading.fields[0].read(event);
        return;
    }
    words[allocated] = reading.fields[5].read(event) == 0 ? reading.fields[1].read(event) : 0;
    words[bytes] = reading.fields[0].read(event);
    const uint64_t id = reading.fields[2].read(event);
    fact.flag = id != 0;
    words[stack_key] = id != 0 ? id : reading.instruction.read(event);
    if (reading.meaning == Meaning::allocation) {
        words[bytes] *= reading.fields[4].read(event, 1);
        return;
    }
    // A realloc() that fails leaves the old block as it is.
    words[freed] = words[allocated] != 0 || words[bytes] == 0 ? reading.fields[4].read(event) : 0;
    words[called_after] = static_cast<uint64_t>(fact.thread->events == 1 ? INT64_MIN : fact.thread->previous);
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

void HeapTracker::take(const Fact& fact) {
    const Thread& thread = *fact.thread;
    Heap& heap = element(heaps_, thread.process->number);
    if (fact.meaning != Meaning::allocation && fact.words[freed] != 0 &&
        (fact.meaning == Meaning::release || !was_displaced(heap, fact)))
        free_block(heap, thread, fact.words[freed], fact.time);
    if (fact.meaning == Meaning::release) return;
    const uint64_t pointer = fact.words[allocated];
    if (pointer == 0) {
        if (fact.words[bytes] != 0) ++oddities_.failed_allocations;
        return;
    }
    const Block block{fact.words[bytes], stack_of(heap, *thread.process, fact), thread.number};
    if (BlockTable::Entry& entry = heap.blocks.find(pointer); entry.pointer == 0) [[likely]] {
        heap.blocks.fill(entry, pointer, block);
    } else {
        collide(heap, thread, pointer, entry.block, block, fact.time);
    }
    heap.live_bytes += block.size;
    for (Observer* observer : audience_) observer->block_allocated(thread, block, fact.time, heap.live_bytes);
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
