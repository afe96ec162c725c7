#include "filter/compiler.hpp"

#include <map>

#include "filter/syntax.hpp"
#include "os/error.hpp"
#include "os/file.hpp"

namespace furrow::filter {
namespace {

using bytecode::Instruction;
using bytecode::Operation;
using Kind = Expression::Kind;

/// The relation that holds with the operands swapped.
uint8_t mirrored(uint8_t relation) {
    const auto moved = [&](uint8_t from, uint8_t to) { return (relation & from) != 0 ? to : 0; };
    return static_cast<uint8_t>((relation & (bytecode::equal | bytecode::unordered)) |
                                moved(bytecode::less, bytecode::greater) |
                                moved(bytecode::greater, bytecode::less));
}

/// The one text that `pattern` matches, unless it has a wildcard.
std::optional<std::string> plain_text(std::string_view pattern) {
    std::string plain;
    for (size_t at = 0; at < pattern.size(); ++at) {
        if (pattern[at] == '*') return std::nullopt;
        if (pattern[at] == '\\') ++at;
        plain += pattern[at];
    }
    return plain;
}

std::string spell_step(std::string_view member, uint64_t index) {
    return member.empty() ? "[" + std::to_string(index) + "]" : "." + std::string(member);
}

/// Emits from the last instruction to the first, so that each one's successors are known when it is made.
/// A label is an instruction's number counted from the end, or one of the two results.
class Compiler {
public:
    explicit Compiler(std::string_view source) : source_(source) {}

    std::string compile(const Expression& root) {
        number_references(root);
        const Label entry = condition(root, 0, bytecode::accept, bytecode::reject);
        // A program starts at its first instruction, which a constant condition may have skipped.
        if (entry + size_t{1} != instructions_.size()) set(0, Value::of_unsigned(0), entry);

        std::string bytes(os::bytes_of(bytecode::Header{bytecode::magic, uint32_t(instructions_.size()),
                                                        uint32_t(references_.size()), uint32_t(steps_.size()),
                                                        uint32_t(text_.size())}));
        for (auto each = instructions_.rbegin(); each != instructions_.rend(); ++each) {
            for (Label* label : {&each->if_true, &each->if_false}) {
                if (*label < bytecode::reject) *label = static_cast<Label>(instructions_.size() - 1 - *label);
            }
            bytes += os::bytes_of(*each);
        }
        for (const auto& reference : references_) bytes += os::bytes_of(reference);
        for (const auto& step : steps_) bytes += os::bytes_of(step);
        return bytes + text_;
    }

private:
    using Label = uint16_t;

    Label emit(const Instruction& instruction) {
        if (instructions_.size() == bytecode::reject) refuse(source_, 0, "the expression is too long");
        instructions_.push_back(instruction);
        return static_cast<Label>(instructions_.size() - 1);
    }

    bytecode::Text store(std::string_view text) {
        const bytecode::Text stored{uint32_t(text_.size()), uint32_t(text.size())};
        text_ += text;
        return stored;
    }

    uint16_t reference(const FieldPath& path) {
        std::string key = std::to_string(int(path.scope)) + path.name;
        for (const auto& part : path.parts) key += spell_step(part.member, part.index);
        const auto [entry, is_new] = numbers_.emplace(key, uint16_t(references_.size()));
        if (is_new) {
            references_.push_back({uint32_t(path.scope), store(path.name), uint32_t(steps_.size()),
                                   uint32_t(path.parts.size())});
            for (const auto& part : path.parts) steps_.push_back({store(part.member), part.index});
        }
        return entry->second;
    }

    /// In the order of the text, for messages that list them.
    void number_references(const Expression& expression) {
        if (expression.kind == Kind::field) reference(expression.field);
        for (const Expression& operand : expression.operands) number_references(operand);
    }

    Label set(uint16_t target, Value number, Label next) {
        const auto operation =
            number.type == Value::Type::real ? Operation::set_real : Operation::set_integer;
        return emit({operation, 0, target, next, next, number.bits});
    }

    /// Code that goes on at one label or the other, and may use the registers from `spare` up.
    Label condition(const Expression& expression, uint16_t spare, Label if_true, Label if_false) {
        const auto& operands = expression.operands;
        switch (expression.kind) {
            case Kind::negation: return condition(operands[0], spare, if_false, if_true);
            case Kind::all:
                for (auto each = operands.rbegin(); each != operands.rend(); ++each) {
                    if_true = condition(*each, spare, if_true, if_false);
                }
                return if_true;
            case Kind::any:
                for (auto each = operands.rbegin(); each != operands.rend(); ++each) {
                    if_false = condition(*each, spare, if_true, if_false);
                }
                return if_false;
            case Kind::comparison:
                return comparison(operands[0], operands[1],
                                  {Operation::compare, expression.relation, spare, if_true, if_false, 0});
            case Kind::text:
                refuse(source_, expression.position, "a string is not a condition; compare it with a field");
            default:
                return comparison(expression,
                                  {.position = expression.position, .number = Value::of_unsigned(0)},
                                  {Operation::compare, bytecode::not_equal, spare, if_true, if_false, 0});
        }
    }

    Label comparison(const Expression& left, const Expression& right, Instruction instruction) {
        const auto rank = [](const Expression& side) {
            return side.kind == Kind::text ? 2 : side.kind == Kind::number ? 1 : 0;
        };
        if (rank(left) > rank(right)) {
            instruction.modifier = mirrored(instruction.modifier);
            return comparison(right, left, instruction);
        }
        if (right.kind == Kind::text) return text_comparison(left, right, instruction);
        if (left.kind == Kind::field && right.kind == Kind::number) {
            instruction.operation =
                right.number.type == Value::Type::real ? Operation::test_real : Operation::test_integer;
            instruction.operand = reference(left.field);
            instruction.constant = right.number.bits;
            return emit(instruction);
        }
        const uint16_t spare = instruction.operand;
        return value(left, spare, value(right, spare + 1, emit(instruction)));
    }

    /// As in LTTng, two strings that end with their only wildcard are equal if a text could match both.
    Label comparison_of_prefixes(const Expression& left, const Expression& right, Instruction instruction) {
        const auto prefix_of = [](std::string_view pattern) {
            return pattern.ends_with('*') ? plain_text(pattern.substr(0, pattern.size() - 1)) : std::nullopt;
        };
        const std::optional<std::string> first = prefix_of(left.text);
        const std::optional<std::string> second = prefix_of(right.text);
        if (!first || !second)
            refuse(source_, right.position, "only one side may have wildcards other than at its end");
        const bool are_equal = first->starts_with(*second) || second->starts_with(*first);
        return are_equal == (instruction.modifier == bytecode::equal) ? instruction.if_true
                                                                      : instruction.if_false;
    }

    Label text_comparison(const Expression& left, const Expression& right, Instruction instruction) {
        const std::optional<std::string> plain = plain_text(right.text);
        if (!plain && instruction.modifier != bytecode::equal &&
            instruction.modifier != bytecode::not_equal) {
            refuse(source_, right.position, "a string with a wildcard can be compared only with == and !=");
        }
        if (left.kind == Kind::text) {
            const std::optional<std::string> other = plain_text(left.text);
            if (!other && !plain) return comparison_of_prefixes(left, right, instruction);
            if (!other) return text_comparison(right, left, instruction);
            const int order = plain ? other->compare(*plain) : matches_wildcard(right.text, *other) ? 0 : 1;
            const uint8_t outcome = order < 0   ? bytecode::less
                                    : order > 0 ? bytecode::greater
                                                : bytecode::equal;
            return (instruction.modifier & outcome) != 0 ? instruction.if_true : instruction.if_false;
        }
        if (left.kind != Kind::field)
            refuse(source_, right.position, "a string cannot be compared with a number");
        instruction.operation = plain ? Operation::test_text : Operation::test_pattern;
        instruction.operand = reference(left.field);
        instruction.constant = std::bit_cast<uint64_t>(store(plain ? *plain : right.text));
        return emit(instruction);
    }

    /// Code that leaves the expression's value in register `target`.
    Label value(const Expression& expression, uint16_t target, Label next) {
        if (target + 2U > bytecode::register_count) {
            refuse(source_, expression.position,
                   "more than 30 operands are waiting here for their right-hand sides");
        }
        switch (expression.kind) {
            case Kind::number: return set(target, expression.number, next);
            case Kind::text: refuse(source_, expression.position, "a string can only be compared");
            case Kind::field:
                return emit({Operation::load, uint8_t(target), reference(expression.field), next, next, 0});
            case Kind::calculation:
                next = emit({expression.operation, 0, target, next, next, 0});
                for (size_t number = expression.operands.size(); number-- > 0;) {
                    const Expression& operand = expression.operands[number];
                    if (operand.number.type == Value::Type::real) {
                        refuse(source_, operand.position, "a bitwise operator needs whole numbers");
                    }
                    next = value(operand, uint16_t(target + number), next);
                }
                return next;
            default: {
                const Label if_true = set(target, Value::of_unsigned(1), next);
                return condition(expression, target, if_true, set(target, Value::of_unsigned(0), next));
            }
        }
    }

    std::string_view source_;
    std::vector<Instruction> instructions_;
    std::vector<bytecode::StoredReference> references_;
    std::vector<bytecode::StoredStep> steps_;
    std::string text_;
    std::map<std::string, uint16_t> numbers_;
};

}  // namespace

std::string compile(std::string_view expression) {
    if (expression.size() > longest_expression) {
        throw UsageError("invalid filter: it is longer than " + std::to_string(longest_expression) +
                         " bytes");
    }
    return Compiler(expression).compile(parse(expression));
}

std::string spell(const Program& program, const Reference& reference) {
    std::string text = reference.scope == Scope::context       ? "$ctx."
                       : reference.scope == Scope::application ? "$app."
                                                               : "";
    text += reference.name;
    for (size_t number = 0; number < reference.step_count; ++number) {
        const Step step = program.step(reference, number);
        text += spell_step(step.member, step.index);
    }
    return text;
}

}  // namespace furrow::filter
