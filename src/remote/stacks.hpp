#pragma once

#include "remote/tracee.hpp"
#include "sampler/code_map.hpp"
#include "symbols/elf_file.hpp"

namespace furrow::remote {

/// Reads the stacks of stopped threads, by the mappings that the process has when this is made.
class Stacks {
public:
    struct Frame {
        /// Of the instruction, or of the call.
        uint64_t address;
        /// Each is empty if it is not known. They last as long as the Stacks.
        std::string_view binary;
        std::string_view symbol;
    };

    explicit Stacks(const Process& process);

    /// Innermost first. It may end early.
    std::vector<uint64_t> addresses(const user_regs_struct& registers);
    /// For each of those but the first, where the return address lies that leads there; 0 if it is not found.
    std::vector<uint64_t> places_of_return(uint64_t stack_pointer, std::span<const uint64_t> addresses) const;
    std::vector<Frame> frames(const user_regs_struct& registers);

    /// The words in which the kernel has saved the instruction that a signal has interrupted, for each
    /// handler that is running. Some may be left from handlers that have returned.
    std::vector<uint64_t> saved_instructions(uint64_t stack_pointer) const;

    /// How many bytes lie below the stack pointer, on the stack that the thread was given. 0 on any other.
    uint64_t room(const user_regs_struct& registers) const;

private:
    struct Symbols {
        std::shared_ptr<symbols::ElfFile> file;
        symbols::SymbolTable table;
    };

    std::string copy_from(uint64_t stack_pointer) const;
    std::string_view symbol_at(uint64_t address, const sampler::CodeMap::Region& region);

    const Process& process_;
    std::vector<Mapping> mappings_;
    sampler::Binaries binaries_;
    std::optional<sampler::CodeMap> code_;
    std::map<std::string, Symbols> symbols_;
};

}  // namespace furrow::remote
