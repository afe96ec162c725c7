#include "remote/stacks.hpp"

#include <ucontext.h>

#include <algorithm>

#include "sampler/stack_walk.hpp"
#include "shm/blob.hpp"

namespace furrow::remote {
namespace {

/// A stack in the heap has no end that could be seen.
constexpr uint64_t longest_copy = 8U << 20U;

constexpr size_t place_of(int name) {
    return offsetof(ucontext_t, uc_mcontext.gregs) + name * sizeof(greg_t);
}

/// Whether the bytes at `address` are a ucontext_t as the kernel writes it for a handler.
bool is_signal_context(const char* bytes, uint64_t address) {
    constexpr uint16_t code_segment = 0x33;
    const auto vectors = shm::load<uint64_t>(bytes + offsetof(ucontext_t, uc_mcontext.fpregs));
    return shm::load<uint16_t>(bytes + place_of(REG_CSGSFS)) == code_segment &&
           shm::load<uint64_t>(bytes) < 8 &&
           shm::load<uint64_t>(bytes + offsetof(ucontext_t, uc_link)) == 0 && vectors % 64 == 0 &&
           vectors - address < 1024;
}

}  // namespace

Stacks::Stacks(const Process& process) : process_(process), mappings_(process.mappings()) {}

std::string Stacks::copy_from(uint64_t stack_pointer) const {
    const Mapping* stack = find_mapping(mappings_, stack_pointer);
    return stack != nullptr
               ? process_.read_bytes(stack_pointer, std::min(stack->end - stack_pointer, longest_copy))
               : "";
}

std::vector<uint64_t> Stacks::addresses(const user_regs_struct& registers) {
    if (!code_) code_ = sampler::CodeMap::of_process(process_.live_thread(), binaries_);
    const std::string stack = copy_from(registers.rsp);
    std::vector<uint64_t> found;
    sampler::walk_stack({registers.rip, registers.rsp, registers.rbp, 0, std::as_bytes(std::span(stack))},
                        *code_, found);
    std::erase(found, 0);
    for (uint64_t& address : found) --address;
    return found;
}

// A stale copy may come first. That lies in the same frame, which is near enough.
std::vector<uint64_t> Stacks::places_of_return(uint64_t stack_pointer,
                                               std::span<const uint64_t> addresses) const {
    const std::string stack = copy_from(stack_pointer);
    std::vector<uint64_t> places;
    size_t at = 0;
    for (const uint64_t address : addresses.subspan(std::min<size_t>(addresses.size(), 1))) {
        size_t found = at;
        while (found + 8 <= stack.size() && shm::load<uint64_t>(&stack[found]) != address + 1) found += 8;
        places.push_back(found + 8 <= stack.size() ? stack_pointer + found : 0);
        if (places.back() != 0) at = found + 8;
    }
    return places;
}

std::string_view Stacks::symbol_at(uint64_t address, const sampler::CodeMap::Region& region) {
    const auto [entry, is_new] = symbols_.try_emplace(region.binary->path);
    Symbols& known = entry->second;
    if (const Mapping* mapping = find_mapping(mappings_, address);
        is_new && mapping != nullptr && mapping->path.starts_with('/')) {
        try {
            known.file = symbols::ElfFile::open(process_.place_of(*mapping));
        } catch (const Error&) {
            // Its frames then have no names.
        }
        if (known.file) known.table = symbols::SymbolTable(known.file->read_symbols());
    }
    const symbols::Symbol* symbol =
        known.file ? known.table.find(address - region.base + known.file->first_address()) : nullptr;
    return symbol != nullptr ? symbol->name : "";
}

std::vector<Stacks::Frame> Stacks::frames(const user_regs_struct& registers) {
    std::vector<Frame> frames;
    for (const uint64_t address : addresses(registers)) {
        const sampler::CodeMap::Region* region = code_->find(address);
        frames.push_back(region != nullptr && region->binary
                             ? Frame{address, region->binary->path, symbol_at(address, *region)}
                             : Frame{address, "", ""});
    }
    return frames;
}

std::vector<uint64_t> Stacks::saved_instructions(uint64_t stack_pointer) const {
    constexpr size_t most_stacks = 8;
    std::vector<uint64_t> words;
    std::vector<uint64_t> starts{stack_pointer};
    for (size_t number = 0; number < std::min(starts.size(), most_stacks); ++number) {
        const uint64_t start = starts[number];
        const std::string stack = copy_from(start);
        for (size_t at = -start % 16; at + offsetof(ucontext_t, uc_sigmask) <= stack.size(); at += 16) {
            if (!is_signal_context(&stack[at], start + at)) continue;
            words.push_back(start + at + place_of(REG_RIP));
            // The handler may be on a stack of its own.
            const auto former = shm::load<uint64_t>(&stack[at + place_of(REG_RSP)]);
            if (former - start >= stack.size()) starts.push_back(former);
        }
    }
    return words;
}

// glibc puts a thread's control block at the top of its stack.
uint64_t Stacks::room(const user_regs_struct& registers) const {
    const Mapping* stack = find_mapping(mappings_, registers.rsp);
    if (stack != nullptr && stack->path == "[stack]") return UINT64_MAX;
    const bool is_own = stack != nullptr && stack->path != "[heap]" && registers.rsp < registers.fs_base &&
                        registers.fs_base < stack->end;
    return is_own ? registers.rsp - stack->start : 0;
}

}  // namespace furrow::remote
