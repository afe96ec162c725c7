#pragma once

#include <cstdint>

// The bytes of a compiled filter, in the machine's byte order and with no alignment:
//
//     Header | Instruction[instruction_count] | StoredReference[reference_count]
//            | StoredStep[step_count] | text[text_size]
//
// Each instruction names its successors, which come after it, so every program ends.
namespace furrow::filter::bytecode {

constexpr uint32_t magic = 0x46'4C'54'01;
constexpr unsigned register_count = 32;

/// The successors that end the program.
constexpr uint16_t accept = 0xFFFF;
constexpr uint16_t reject = 0xFFFE;

/// How a comparison came out. A relation is the set of outcomes for which it holds.
constexpr uint8_t less = 1;
constexpr uint8_t equal = 2;
constexpr uint8_t greater = 4;
constexpr uint8_t unordered = 8;
constexpr uint8_t not_equal = less | greater | unordered;

enum class Operation : uint8_t {
    // Load a reference, compare it with `constant` and branch. Most filters need nothing else.
    test_integer,
    test_real,
    test_text,
    test_pattern,
    // Compare a register with the next one and branch.
    compare,
    // These set a register, the binary ones from it and the next, and go on at `if_true`.
    load,
    set_integer,
    set_real,
    negate,
    complement,
    shift_left,
    shift_right,
    bit_and,
    bit_xor,
    bit_or,
};

struct Header {
    uint32_t magic;
    uint32_t instruction_count;
    uint32_t reference_count;
    uint32_t step_count;
    uint32_t text_size;
};

struct Instruction {
    Operation operation;
    /// The relation of a test or a comparison; the register that `load` sets.
    uint8_t modifier;
    /// The reference of a test or of `load`; otherwise the register.
    uint16_t operand;
    uint16_t if_true;
    uint16_t if_false;
    /// A number's bits, or a Text.
    uint64_t constant;
};

struct Text {
    uint32_t offset;
    uint32_t size;
};

struct StoredReference {
    uint32_t scope;
    Text name;
    uint32_t first_step;
    uint32_t step_count;
};

/// An index if `member` is empty.
struct StoredStep {
    Text member;
    uint64_t index;
};

static_assert(sizeof(Header) == 20 && sizeof(Instruction) == 16);
static_assert(sizeof(StoredReference) == 20 && sizeof(StoredStep) == 16);

}  // namespace furrow::filter::bytecode
