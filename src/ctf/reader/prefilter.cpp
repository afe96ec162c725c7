#include "ctf/reader/prefilter.hpp"

#include <algorithm>
#include <cmath>

namespace furrow::ctf {
namespace {

namespace bytecode = filter::bytecode;

/// Whether the number starts on a byte, in a run that does too.
bool is_whole_bytes(const Node& node) { return node.is_plain && node.type->alignment >= 8; }

bool has(uint8_t relation, uint8_t outcome) { return (relation & outcome) != 0; }

}  // namespace

Prefilter::Prefilter(Verdict verdict)
    : tests_{{.form = verdict == Verdict::accept ? Form::accept : Form::reject}}, entry_(tests_.data()) {}

Prefilter::Prefilter(const filter::Program& program, const std::vector<const Node*>& fields)
    : tests_(program.instruction_count() + 2) {
    for (unsigned number = 0; number < program.instruction_count(); ++number)
        tests_[number] = fit(program, number, fields);
    tests_[tests_.size() - 2].form = Form::accept;
    tests_.back().form = Form::reject;
    entry_ = tests_.data();
}

void Prefilter::fit_integer(Test& test, const FieldClass& type, uint8_t relation, int64_t constant) {
    // A filter takes an unsigned integer of 64 bits as signed.
    const bool is_signed = type.is_signed || type.bits == 64;
    const __int128_t least = is_signed ? -(__int128_t{1} << (type.bits - 1)) : 0;
    const __int128_t greatest = least + (__int128_t{1} << type.bits) - 1;
    const __int128_t step = has(relation, bytecode::equal) ? 0 : 1;
    const __int128_t lowest = has(relation, bytecode::less) ? least : std::max(least, constant + step);
    const __int128_t highest =
        has(relation, bytecode::greater) ? greatest : std::min(greatest, constant - step);
    test.form = Form::integer;
    test.mask = UINT64_MAX >> (64 - type.bits);
    test.lowest = static_cast<uint64_t>(lowest);
    test.span = static_cast<uint64_t>(highest - lowest);
    if (lowest > highest) test.if_true = test.if_false;
}

void Prefilter::fit_real(Test& test, uint8_t relation, double constant) {
    const auto bound = [&](uint8_t side, double infinity) {
        if (has(relation, side)) return infinity;
        return has(relation, bytecode::equal) ? constant : std::nextafter(constant, -infinity);
    };
    test.form = Form::real;
    test.lowest_real = bound(bytecode::less, -HUGE_VAL);
    test.highest_real = bound(bytecode::greater, HUGE_VAL);
}

Prefilter::Test Prefilter::fit(const filter::Program& program, unsigned number,
                               const std::vector<const Node*>& fields) const {
    using enum bytecode::Operation;
    bytecode::Instruction instruction = program.instruction(number);
    const Node* node = fields[instruction.operand];
    if (node == nullptr) return {};
    if (instruction.modifier == bytecode::not_equal) {
        instruction.modifier = bytecode::equal;
        std::swap(instruction.if_true, instruction.if_false);
    }
    const uint8_t relation = instruction.modifier;
    // Any other relation is no single range.
    if (relation >= bytecode::unordered || relation == (bytecode::less | bytecode::greater)) return {};

    Test test{.slot = node->slot,
              .offset = node->offset / 8,
              .if_true = find(instruction.if_true),
              .if_false = find(instruction.if_false)};
    const FieldClass& type = *node->type;
    const auto integer = static_cast<int64_t>(instruction.constant);
    const double real = instruction.operation == test_real ? std::bit_cast<double>(instruction.constant)
                                                           : static_cast<double>(integer);
    if (instruction.operation == test_integer && type.kind == Kind::integer && is_whole_bytes(*node)) {
        fit_integer(test, type, relation, integer);
    } else if (instruction.operation <= test_real && type.kind == Kind::real && type.bits == 64 &&
               is_whole_bytes(*node) && std::isfinite(real)) {
        fit_real(test, relation, real);
    } else if (instruction.operation == test_text && relation == bytecode::equal &&
               type.kind == Kind::string && type.extent == Extent::terminated &&
               type.encoding == Encoding::utf8) {
        test.form = Form::text;
        test.text = program.text_constant(instruction);
        const size_t size = test.text.copy(reinterpret_cast<char*>(&test.lowest), sizeof test.lowest);
        std::memset(&test.mask, 0xFF, size);
    }
    return test;
}

}  // namespace furrow::ctf
