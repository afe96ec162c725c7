#pragma once

#include <optional>
#include <string_view>

#include "shm/hooks.hpp"

namespace furrow::patching {

/// What patching has to know of an instruction of x86-64.
struct Instruction {
    enum Flow : uint8_t { plain, branch, jump, indirect_jump, call, indirect_call, ret, stop };

    uint64_t address = 0;
    /// Where it branches, jumps or calls to, or the address of its operand that is relative to it; or else 0.
    uint64_t target = 0;
    /// Its immediate operand, which may be an address.
    uint64_t constant = 0;
    uint8_t size = 0;
    Flow flow = plain;
    /// The places, in its bytes, of the distance to that operand and of its ModR/M byte; 0 for none.
    uint8_t distance_offset = 0;
    uint8_t modrm_offset = 0;
    /// Of a branch, as its opcode has it.
    uint8_t condition = 0;
    /// It does nothing, or is what linkers fill gaps with.
    bool is_padding = false;
    /// It would not do the same elsewhere.
    bool is_fixed = false;
    /// Something may come back to the instruction after it: a return, or the kernel.
    bool is_resumed = false;
    /// It is `endbr64`.
    bool marks_target = false;
    /// It is `lea`.
    bool loads_address = false;
    /// It adds one register to another, as before the jump of a switch.
    bool is_addition = false;

    uint64_t end() const { return address + size; }
    bool goes_on() const { return flow != jump && flow != indirect_jump && flow != ret && flow != stop; }
    bool is_direct_jump() const { return flow == branch || flow == jump; }
    bool is_call() const { return flow == call || flow == indirect_call; }
};

/// Of the instruction that `bytes` start with. Nothing if there is none.
std::optional<Instruction> decode(std::string_view bytes, uint64_t address);

/// Where an indirect jump finds its target. Nothing if no Operand can say that.
std::optional<shm::hooks::Operand> operand_of_jump(std::string_view bytes, uint64_t address);

}  // namespace furrow::patching
