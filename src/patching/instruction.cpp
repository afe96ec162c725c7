#include "patching/instruction.hpp"

#include <Zydis/Zydis.h>

namespace furrow::patching {
namespace {

using shm::hooks::Operand;

const ZydisDecoder& decoder() {
    static const ZydisDecoder for_x86_64 = [] {
        ZydisDecoder made;
        ZydisDecoderInit(&made, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
        return made;
    }();
    return for_x86_64;
}

void classify(const ZydisDecodedInstruction& decoded, Instruction& instruction) {
    const bool is_direct = decoded.raw.imm[0].is_relative != 0;
    const unsigned opcode_row = decoded.opcode & 0xF0U;
    switch (decoded.mnemonic) {
        case ZYDIS_MNEMONIC_NOP: instruction.is_padding = true; return;
        case ZYDIS_MNEMONIC_LEA: instruction.loads_address = true; return;
        case ZYDIS_MNEMONIC_ADD: instruction.is_addition = decoded.raw.imm[0].size == 0; return;
        case ZYDIS_MNEMONIC_ENDBR64: instruction.marks_target = instruction.is_fixed = true; return;
        case ZYDIS_MNEMONIC_RET: instruction.flow = Instruction::ret; return;
        case ZYDIS_MNEMONIC_JMP:
            instruction.flow = is_direct ? Instruction::jump : Instruction::indirect_jump;
            return;
        case ZYDIS_MNEMONIC_CALL:
            instruction.flow = is_direct ? Instruction::call : Instruction::indirect_call;
            instruction.is_resumed = true;
            // A moved call pushes first, which would shift an operand that uses the stack pointer.
            instruction.is_fixed =
                instruction.is_fixed || (!is_direct && decoded.raw.modrm.rm == Operand::stack_pointer);
            return;
        case ZYDIS_MNEMONIC_INT3: instruction.is_padding = true; [[fallthrough]];
        case ZYDIS_MNEMONIC_INT:
        case ZYDIS_MNEMONIC_INT1:
        case ZYDIS_MNEMONIC_SYSENTER:
        case ZYDIS_MNEMONIC_SYSCALL: instruction.is_fixed = instruction.is_resumed = true; return;
        case ZYDIS_MNEMONIC_HLT:
        case ZYDIS_MNEMONIC_UD0:
        case ZYDIS_MNEMONIC_UD1:
        case ZYDIS_MNEMONIC_UD2:
        case ZYDIS_MNEMONIC_IRETQ:
            instruction.flow = Instruction::stop;
            instruction.is_fixed = true;
            return;
        default:
            if (!is_direct) return;
            instruction.flow = Instruction::branch;
            instruction.condition = decoded.opcode & 0x0FU;
            // loop, jrcxz and xbegin have no form that reaches a trampoline.
            instruction.is_fixed = instruction.is_fixed || (opcode_row != 0x70 && opcode_row != 0x80);
    }
}

}  // namespace

std::optional<Instruction> decode(std::string_view bytes, uint64_t address) {
    ZydisDecodedInstruction decoded;
    if (bytes.empty() || !ZYAN_SUCCESS(ZydisDecoderDecodeInstruction(&decoder(), nullptr, bytes.data(),
                                                                     bytes.size(), &decoded)))
        return std::nullopt;
    Instruction instruction{.address = address, .size = decoded.length};
    if ((decoded.attributes & ZYDIS_ATTRIB_HAS_MODRM) != 0)
        instruction.modrm_offset = decoded.raw.modrm.offset;
    instruction.is_fixed = decoded.meta.branch_type == ZYDIS_BRANCH_TYPE_FAR;
    if (decoded.raw.imm[0].is_relative != 0) {
        instruction.target = instruction.end() + decoded.raw.imm[0].value.u;
    } else {
        instruction.constant = decoded.raw.imm[0].value.u;
        if (instruction.modrm_offset != 0 && decoded.raw.modrm.mod == 0 && decoded.raw.modrm.rm == 5 &&
            decoded.raw.disp.size == 32) {
            instruction.target = instruction.end() + static_cast<uint64_t>(decoded.raw.disp.value);
            instruction.distance_offset = decoded.raw.disp.offset;
            instruction.is_fixed = instruction.is_fixed || decoded.address_width != 64;
        }
    }
    classify(decoded, instruction);
    return instruction;
}

std::optional<Operand> operand_of_jump(std::string_view bytes, uint64_t address) {
    ZydisDecodedInstruction decoded;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
    if (!ZYAN_SUCCESS(ZydisDecoderDecodeFull(&decoder(), bytes.data(), bytes.size(), &decoded, operands)) ||
        decoded.address_width != 64)
        return std::nullopt;
    const auto number_of = [](ZydisRegister name) {
        return ZydisRegisterGetClass(name) == ZYDIS_REGCLASS_GPR64
                   ? static_cast<uint8_t>(ZydisRegisterGetId(name))
                   : Operand::no_register;
    };
    if (operands[0].type == ZYDIS_OPERAND_TYPE_REGISTER)
        return Operand{.place = Operand::in_register, .base = number_of(operands[0].reg.value)};
    const ZydisDecodedOperandMem& memory = operands[0].mem;
    if (memory.segment == ZYDIS_REGISTER_FS || memory.segment == ZYDIS_REGISTER_GS) return std::nullopt;
    const bool is_relative = memory.base == ZYDIS_REGISTER_RIP;
    return Operand{
        .number = memory.disp.value + static_cast<int64_t>(is_relative ? address + decoded.length : 0),
        .place = Operand::in_memory,
        .base = number_of(memory.base),
        .index = number_of(memory.index),
        .scale = memory.scale,
        .is_linked_address = is_relative};
}

}  // namespace furrow::patching
