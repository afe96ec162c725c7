#include "preload/leaks/reachability.hpp"

#include "os/pages.hpp"

namespace furrow::preload {

using shm::Verdict;

namespace {

/// With room for what threads that still run may add.
size_t count_blocks() noexcept {
    const size_t count = heap_map.list({});
    return count + count / 8 + 4096;
}

}  // namespace

Reachability::Reachability(ProcessMemory& memory) noexcept
    : memory_(memory), blocks_(count_blocks()), marks_(blocks_.size()) {
    const size_t count = heap_map.list(blocks_);
    if (count > marks_.size() || count >= none) {
        heap_map.give_up(shm::CheckObstacle::no_memory);
        return;
    }
    count_ = static_cast<uint32_t>(count);
    if (count_ != 0) lowest_ = blocks_[0].start;
    for (uint32_t index = 0; index < count_; ++index) {
        marks_[index].verdict = Verdict::unchecked;
        highest_ = std::max(highest_, blocks_[index].start + blocks_[index].size + 1);
    }
}

uint32_t Reachability::first_after(uint64_t address) noexcept {
    constexpr uint32_t near = 16;
    uint32_t low = latest_ - std::min(latest_, near);
    uint32_t high = std::min(count_ - latest_, near) + latest_;
    if (low != 0 && blocks_[low].start > address) low = 0;
    if (high != count_ && blocks_[high].start <= address) high = count_;
    const LiveBlock* const all = blocks_.data();
    latest_ = static_cast<uint32_t>(
        std::ranges::upper_bound(all + low, all + high, address, {}, &LiveBlock::start) - all);
    return latest_;
}

uint32_t Reachability::find(uint64_t address) noexcept {
    if (address < lowest_ || address >= highest_) return none;
    const uint32_t index = first_after(address) - 1;
    return address - blocks_[index].start < std::max<uint64_t>(blocks_[index].size, 1) ? index : none;
}

const LiveBlock* Reachability::block_around(uint64_t address) noexcept {
    const uint32_t index = find(address);
    return index != none ? &blocks_[index] : nullptr;
}

bool Reachability::is_virtual_table(uint64_t address) noexcept {
    const Region* const table = memory_.region_of(address);
    if (table == nullptr || table->kind != Region::file) return false;
    // The entries of an abstract class's destructors are null.
    for (uint64_t entry = address; entry < address + 32; entry += 8) {
        if (const uint64_t function = memory_.word_at(entry); function != 0) {
            const Region* const code = memory_.region_of(function);
            return code != nullptr && code->is_executable;
        }
    }
    return false;
}

/// Whether compilers and common libraries point there on purpose, so that it is as good as the start.
bool Reachability::is_usual_offset(const LiveBlock& block, uint64_t offset) noexcept {
    if (offset % 8 != 0) return false;
    const uint64_t first = memory_.word_at(block.start);
    const uint64_t rest = block.size - offset;
    // After the count of new[], or after a length, as SQLite has.
    if (offset == 8 && first != 0 && rest % first == 0) return true;
    // glibc's table of a thread's storage, after its number of entries.
    if (offset == 16 && rest == (first + 1) * 16) return true;
    // The text of the former std::string, after its length, its capacity and a count.
    if (offset == 24 && first < rest && memory_.word_at(block.start + 8) == rest - 1) return true;
    // An object's second base class.
    return is_virtual_table(first) && is_virtual_table(memory_.word_at(block.start + offset));
}

void Reachability::mark(uint32_t index, Verdict verdict) noexcept {
    marks_[index].verdict = verdict;
    if (!std::exchange(marks_[index].is_pending, true))
        marks_[index].next_pending = std::exchange(first_pending_, index);
}

/// `is_certain` unless the word is in a block that is possibly lost.
void Reachability::reach(uint64_t word, bool is_certain) noexcept {
    const uint32_t index = find(word);
    if (index == none || marks_[index].verdict == Verdict::reachable) return;
    const LiveBlock& block = blocks_[index];
    if (is_certain && (word == block.start || is_usual_offset(block, word - block.start))) {
        mark(index, Verdict::reachable);
    } else if (marks_[index].verdict == Verdict::unchecked) {
        mark(index, Verdict::possibly_lost);
    }
}

void Reachability::add_root(uint64_t word) noexcept { reach(word, true); }

void Reachability::keep_block_around(uint64_t address) noexcept {
    if (const LiveBlock* const block = block_around(address)) add_root(block->start);
}

void Reachability::add_roots(uint64_t start, uint64_t end, PageOwner owner) noexcept {
    const auto add_gap = [&](uint64_t gap_end) {
        for (const uint64_t word : memory_.words(start, gap_end)) {
            // glibc's allocator points to the headers of chunks, which overlap the blocks before them.
            const LiveBlock* const block =
                owner == PageOwner::libc && word % 16 == 0 ? block_around(word) : nullptr;
            if (block == nullptr || block->start == word) add_root(word);
        }
    };
    for (uint32_t index = std::max(first_after(start), 1U) - 1; index < count_ && blocks_[index].start < end;
         ++index) {
        add_gap(blocks_[index].start);
        start = std::max(start, os::round_up(blocks_[index].start + blocks_[index].size, 8));
    }
    add_gap(end);
}

/// Calls `visit` with each pending block and each of its words, until none is pending.
template <typename Visit>
void Reachability::follow_pending(Visit visit) noexcept {
    constexpr uint64_t large_block = 16 * small_page;
    while (first_pending_ != none) {
        const uint32_t index = first_pending_;
        first_pending_ = marks_[index].next_pending;
        marks_[index].is_pending = false;
        const auto [start, size] = blocks_[index];
        for (uint64_t part = start, next = 0; part < start + size; part = next) {
            next = std::min(os::round_up(part + 1, small_page), start + size);
            if (size >= large_block && !memory_.is_touched(part)) continue;
            for (const uint64_t word : memory_.words(part, next)) visit(index, word);
        }
    }
}

void Reachability::finish() noexcept {
    follow_pending(
        [this](uint32_t from, uint64_t word) { reach(word, marks_[from].verdict == Verdict::reachable); });
    // A block that is left counts as lost until a later one turns out to lead to it. So one block of a cycle
    // stays lost, and no holder is among the blocks that it holds.
    for (uint32_t first = 0; first < count_; ++first) {
        if (marks_[first].verdict != Verdict::unchecked) continue;
        mark(first, Verdict::lost);
        follow_pending([&](uint32_t from, uint64_t word) {
            const uint32_t index = find(word);
            if (index == none || index == first) return;
            Mark& target = marks_[index];
            if (target.verdict == Verdict::unchecked) {
                mark(index, Verdict::indirectly_lost);
            } else if (target.verdict == Verdict::lost) {
                target.verdict = Verdict::indirectly_lost;
            } else {
                return;
            }
            target.holder = from;
        });
    }
}

}  // namespace furrow::preload
