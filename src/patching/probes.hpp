#pragma once

#include <functional>
#include <optional>

#include "patching/hook.hpp"

// USDT probes, as <sys/sdt.h> describes them in the section .note.stapsdt.
namespace furrow::patching {

struct Probe {
    /// PROVIDER:NAME
    std::string name;
    /// Of its idle instruction.
    uint64_t address;
    /// The program skips the probe while this 16-bit number is 0. It has none if the address is 0.
    uint64_t semaphore;
    /// One for each argument, in the assembler's words, such as "-4@8(%rsp)".
    std::vector<std::string> arguments;
};

/// `base` is the address of the section .stapsdt.base, or 0. Notes of other kinds, and damaged ones, are left
/// out.
std::vector<Probe> parse_probe_notes(std::string_view section, uint64_t base);

/// A symbol's address as linked; 0 if it is not known.
using SymbolLookup = std::function<uint64_t(std::string_view)>;

/// Nothing if no Operand can stand for it.
std::optional<Operand> parse_probe_argument(std::string_view text, const SymbolLookup& address_of);

/// Such as "int32" or "string".
std::string type_name(const Operand& operand);

}  // namespace furrow::patching
