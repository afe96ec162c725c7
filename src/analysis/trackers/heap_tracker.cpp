#include "analysis/trackers/heap_tracker.hpp"

#include <cmath>
#include <numbers>

namespace furrow::analysis {
namespace {

/// Frames beyond this are left out. Furrow records 128.
constexpr uint64_t deepest_stack = 1024;
/// A displacement matters only while one realloc() runs, so old ones can be forgotten.
constexpr size_t max_displacements = 1 << 16;

}  // namespace

bool HeapTracker::knows_stack(const ctf::Event& event, const Binding& binding) const {
    const auto found = definitions_.find(binding.stack_id.read(event));
    const ctf::Field addresses = event.field(*binding.stack);
    if (found == definitions_.end() || found->second.size() != std::min(addresses.size(), deepest_stack))
        return false;
    for (size_t index = 0; index < found->second.size(); ++index) {
        if (found->second[index] != addresses.element(index).bits()) return false;
    }
    return true;
}

void HeapTracker::define_stack(const ctf::Event& event, const Binding& binding) {
    const ctf::Field addresses = event.field(*binding.stack);
    std::vector<uint64_t>& definition = definitions_[binding.stack_id.read(event)];
    if (!definition.empty()) ++redefinitions_;
    definition.resize(std::min(addresses.size(), deepest_stack));
    for (size_t index = 0; index < definition.size(); ++index)
        definition[index] = addresses.element(index).bits();
}

[[gnu::always_inline]] inline StackNumber HeapTracker::stack_of(Heap& heap, Process& process,
                                                                const TypedEvent& typed) {
    const uint64_t& key = typed.heap.stack_key;
    if (key == 0) return 0;
    const uint32_t generation = process.addresses.generation();
    const auto known = heap.stacks.find(key);
    if (known != heap.stacks.end() && known->second.generation == generation &&
        known->second.redefinitions == redefinitions_) [[likely]]
        return known->second.number;
    std::span<const uint64_t> addresses(&key, 1);
    if (typed.has_stack_id) {
        const auto definition = definitions_.find(key);
        if (definition == definitions_.end()) {
            ++anomalies_.undefined_stacks;
            return 0;
        }
        addresses = definition->second;
    }
    const StackNumber number = stacks_.intern(process.addresses, addresses);
    heap.stacks[key] = {number, generation, redefinitions_};
    return number;
}

[[gnu::always_inline]] inline void HeapTracker::notify_freed(Heap& heap, const Thread& thread,
                                                             const Block& block, int64_t time) {
    heap.live_bytes -= block.size;
    for (Observer* observer : observers_) observer->block_freed(thread, block, time, heap.live_bytes);
}

/// Handles a new `block` at the address of `old`, which is still live.
void HeapTracker::collide(Heap& heap, const Thread& thread, uint64_t pointer, Block& old, const Block& block,
                          int64_t time) {
    Block* replaced = &old;
    if (!thread.process->pid && old.thread != thread.number) {
        auto [other, last] = heap.duplicates.equal_range(pointer);
        while (other != last && other->second.thread != thread.number) ++other;
        if (other == last) {
            heap.duplicates.emplace(pointer, block);
            return;
        }
        replaced = &other->second;
    }
    notify_freed(heap, thread, std::exchange(*replaced, block), time);
    ++anomalies_.missed_frees;
    if (heap.displaced.size() == max_displacements) heap.displaced.clear();
    Displacement& displacement = heap.displaced[pointer];
    displacement = {time, displacement.count + 1};
}

/// realloc() is recorded when it returns, and by then another thread may have been given the old block's
/// address. That ended the old block, and the new one there must stay.
bool HeapTracker::was_displaced(Heap& heap, const TypedEvent& typed) {
    const auto found = heap.displaced.find(typed.heap.freed);
    if (found == heap.displaced.end()) return false;
    const BlockTable::Entry& entry = heap.blocks.find(typed.heap.freed);
    const bool is_own = entry.pointer != 0 && entry.block.thread == typed.thread->number;
    const bool was_under_way = !is_own && found->second.time >= typed.heap.called_after;
    if (!was_under_way || --found.value().count == 0) heap.displaced.erase(found);
    if (was_under_way) --anomalies_.missed_frees;
    return was_under_way;
}

void HeapTracker::read(const ctf::Event& event, const Binding& binding, TypedEvent& typed) {
    HeapEvent& heap = typed.heap;
    if (binding.role == Role::release) {
        heap.freed = binding.address.read(event);
        return;
    }
    heap.allocated = binding.status.read(event) == 0 ? binding.address.read(event) : 0;
    heap.bytes = binding.size.read(event) * binding.count.read(event, 1);
    const uint64_t id = binding.stack_id.read(event);
    typed.has_stack_id = id != 0;
    typed.sampling_interval =
        static_cast<uint32_t>(std::min(binding.interval.read(event), shm::longest_sampling_interval));
    heap.stack_key = id != 0 ? id : binding.instruction.read(event);
    if (binding.role == Role::allocation) return;
    // A realloc() that fails leaves the old block as it is.
    heap.freed = heap.allocated != 0 || heap.bytes == 0 ? binding.old_address.read(event) : 0;
    heap.called_after = typed.thread->previous == typed.thread->begin ? INT64_MIN : typed.thread->previous;
}

/// Prefers the thread's own block, then one of a thread with its name.
Block HeapTracker::take_duplicate(Heap& heap, const Thread& thread, uint64_t pointer) {
    const auto closeness = [&](const Block& block) {
        return block.thread == thread.number ? 2 : int(threads_[block.thread].name == thread.name);
    };
    Block& first = heap.blocks.find(pointer).block;
    auto [chosen, last] = heap.duplicates.equal_range(pointer);
    for (auto other = chosen; other != last; ++other) {
        if (closeness(other->second) > closeness(chosen->second)) chosen = other;
    }
    if (closeness(first) >= closeness(chosen->second)) std::swap(first, chosen->second);
    return heap.duplicates.extract(chosen).mapped();
}

/// A child that outlives its parent, as a daemon does, has the only copies of that one's blocks.
[[gnu::noinline]] void HeapTracker::free_unknown_block(const Process& process, uint64_t pointer,
                                                       int64_t time) {
    const Process* parent = process.forked_from;
    if (parent != nullptr && parent->has_ended && parent->number < heaps_.size()) {
        Heap& heap = heaps_[parent->number];
        if (BlockTable::Entry& entry = heap.blocks.find(pointer); entry.pointer != 0) {
            notify_freed(heap, threads_[entry.block.thread], entry.block, time);
            return heap.blocks.erase(entry);
        }
    }
    ++(parent != nullptr ? anomalies_.inherited_frees : anomalies_.unknown_frees);
}

[[gnu::always_inline]] inline void HeapTracker::free_block(Heap& heap, const Thread& thread, uint64_t pointer,
                                                           int64_t time) {
    BlockTable::Entry& entry = heap.blocks.find(pointer);
    const uint64_t latest = std::exchange(element(latest_blocks_, thread.number), 0);
    if (entry.pointer == 0) {
        free_unknown_block(*thread.process, pointer, time);
    } else if (!heap.duplicates.empty() && heap.duplicates.contains(pointer)) {
        notify_freed(heap, thread, take_duplicate(heap, thread, pointer), time);
    } else {
        entry.block.is_temporary = latest == pointer && entry.block.thread == thread.number;
        notify_freed(heap, thread, entry.block, time);
        heap.blocks.erase(entry);
    }
}

/// Divides by the chance that the block had of being picked, which makes any sum of blocks unbiased. Counts
/// are rounded up as often as their fractions say: steps of the golden ratio fall in with no pattern of a
/// program's.
[[gnu::noinline]] void HeapTracker::weigh_sample(Block& block, uint32_t interval) {
    sampling_interval_ = std::max<uint64_t>(sampling_interval_, interval);
    const auto size = static_cast<double>(block.size);
    const double weight = -1 / std::expm1(-(size + 1) / interval);
    rounding_ = std::fmod(rounding_ + std::numbers::phi, 1.0);
    block.count = static_cast<uint32_t>(weight + rounding_);
    block.size += static_cast<uint64_t>(std::llround(size * (weight - 1)));
}

void HeapTracker::take(const TypedEvent& typed) {
    const Thread& thread = *typed.thread;
    Heap& heap = element(heaps_, thread.process->number);
    if (typed.role != Role::allocation && typed.heap.freed != 0 &&
        (typed.role == Role::release || !was_displaced(heap, typed)))
        free_block(heap, thread, typed.heap.freed, typed.time);
    if (typed.role == Role::release) return;
    const uint64_t pointer = typed.heap.allocated;
    if (pointer == 0) {
        if (typed.heap.bytes != 0) ++anomalies_.failed_allocations;
        return;
    }
    Block block{typed.heap.bytes, stack_of(heap, *thread.process, typed), thread.number, typed.time};
    if (typed.sampling_interval != 0) [[unlikely]]
        weigh_sample(block, typed.sampling_interval);
    element(latest_blocks_, thread.number) = pointer;
    if (BlockTable::Entry& entry = heap.blocks.find(pointer); entry.pointer == 0) [[likely]] {
        heap.blocks.fill(entry, pointer, block);
    } else {
        collide(heap, thread, pointer, entry.block, block, typed.time);
    }
    heap.live_bytes += block.size;
    for (Observer* observer : observers_)
        observer->block_allocated(thread, block, typed.time, heap.live_bytes);
}

StackNumber HeapTracker::stack_of(Process& process, const ctf::Event& event, const Binding& binding) {
    if (binding.has_stack(event) && !knows_stack(event, binding)) define_stack(event, binding);
    TypedEvent typed{};
    typed.has_stack_id = true;
    typed.heap = {0, 0, 0, binding.stack_id.read(event), 0};
    return stack_of(element(heaps_, process.number), process, typed);
}

void HeapTracker::forget_ended_processes() {
    for (const Thread& thread : threads_) {
        if (const Process& process = *thread.process; process.has_ended && process.number < heaps_.size())
            heaps_[process.number] = {};
    }
}

void HeapTracker::for_each_live_block(const std::function<void(const Block&)>& visit) const {
    for (uint32_t process = 0; process < heaps_.size(); ++process) for_each_live_block(process, visit);
}

void HeapTracker::for_each_live_block(uint32_t process,
                                      const std::function<void(const Block&)>& visit) const {
    for_each_live_address(process, [&](uint64_t /*pointer*/, const Block& block) { visit(block); });
}

void HeapTracker::for_each_live_address(uint32_t process,
                                        const std::function<void(uint64_t, const Block&)>& visit) const {
    if (process >= heaps_.size()) return;
    for (const auto& [pointer, block] : heaps_[process].blocks.entries()) {
        if (pointer != 0) visit(pointer, block);
    }
    for (const auto& [pointer, block] : heaps_[process].duplicates) visit(pointer, block);
}

const Block* HeapTracker::find_block(uint32_t process, uint64_t pointer) const {
    if (process >= heaps_.size()) return nullptr;
    const BlockTable::Entry& entry = heaps_[process].blocks.find(pointer);
    return entry.pointer != 0 ? &entry.block : nullptr;
}

}  // namespace furrow::analysis
