#include <fmt/core.h>

#include <algorithm>
#include <charconv>

#include "filter/compiler.hpp"
#include "filter/syntax.hpp"
#include "os/error.hpp"
#include "text/printable.hpp"

namespace furrow::filter {
namespace {

using bytecode::Operation;
using Kind = Expression::Kind;

struct BinaryOperator {
    std::string_view spelling;
    /// Higher binds tighter. Unlike in C, the bitwise operators are above the comparisons.
    int precedence;
    Kind kind;
    Operation operation = {};
    uint8_t relation = 0;
};

// Of two operators that start alike, the longer comes first.
constexpr BinaryOperator binary_operators[] = {
    {"||", 1, Kind::any},
    {"&&", 2, Kind::all},
    {"==", 3, Kind::comparison, {}, bytecode::equal},
    {"!=", 3, Kind::comparison, {}, bytecode::not_equal},
    {"<<", 8, Kind::calculation, Operation::shift_left},
    {">>", 8, Kind::calculation, Operation::shift_right},
    {"<=", 4, Kind::comparison, {}, bytecode::less | bytecode::equal},
    {">=", 4, Kind::comparison, {}, bytecode::greater | bytecode::equal},
    {"<", 4, Kind::comparison, {}, bytecode::less},
    {">", 4, Kind::comparison, {}, bytecode::greater},
    {"|", 5, Kind::calculation, Operation::bit_or},
    {"^", 6, Kind::calculation, Operation::bit_xor},
    {"&", 7, Kind::calculation, Operation::bit_and},
};

bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }

bool starts_name(char letter) {
    return (letter >= 'a' && letter <= 'z') || (letter >= 'A' && letter <= 'Z') || letter == '_' ||
           static_cast<unsigned char>(letter) >= 0x80;
}

class Parser {
public:
    explicit Parser(std::string_view source) : source_(source) {}

    Expression whole() {
        Expression expression = binary(1);
        if (at_ == source_.size()) return expression;
        if (peek() == ')') fail("this ')' closes nothing");
        fail_at_operator("expected an operator");
    }

private:
    [[noreturn]] void fail(const std::string& cause) const { refuse(source_, at_, cause); }

    [[noreturn]] void fail_at_operator(const std::string& expectation) const {
        if (peek() == '=') fail("'=' is not an operator; compare with '=='");
        if (std::string_view("+-*/%").find(peek()) != std::string_view::npos)
            fail("arithmetic is not supported in filters");
        fail(expectation);
    }

    char peek(size_t ahead = 0) const { return at_ + ahead < source_.size() ? source_[at_ + ahead] : '\0'; }
    bool sees(std::string_view text) const { return source_.substr(at_).starts_with(text); }

    void skip_space() {
        for (;;) {
            if (peek() == ' ' || (peek() >= '\t' && peek() <= '\r')) {
                ++at_;
            } else if (sees("//")) {
                at_ = std::min(source_.find('\n', at_), source_.size());
            } else if (sees("/*")) {
                const size_t end = source_.find("*/", at_ + 2);
                if (end == std::string_view::npos) fail("this comment does not end");
                at_ = end + 2;
            } else {
                return;
            }
        }
    }

    bool take(std::string_view text) {
        skip_space();
        if (!sees(text)) return false;
        at_ += text.size();
        return true;
    }

    void check_nesting(size_t depth) const {
        if (depth > deepest_nesting)
            fail(fmt::format("the nesting is deeper than {} levels", deepest_nesting));
    }

    void adopt(Expression& parent, Expression child) const {
        parent.height = std::max(parent.height, child.height + 1);
        check_nesting(parent.height);
        parent.operands.push_back(std::move(child));
    }

    Expression binary(int lowest_precedence) {
        Expression left = unary();
        for (;;) {
            skip_space();
            const auto* found = std::find_if(std::begin(binary_operators), std::end(binary_operators),
                                             [&](const BinaryOperator& each) { return sees(each.spelling); });
            if (found == std::end(binary_operators) || found->precedence < lowest_precedence) return left;
            // A list of alternatives stays flat, however long it is.
            if (left.kind != found->kind || (left.kind != Kind::all && left.kind != Kind::any)) {
                Expression parent{.kind = found->kind,
                                  .position = at_,
                                  .operation = found->operation,
                                  .relation = found->relation};
                adopt(parent, std::move(left));
                left = std::move(parent);
            }
            at_ += found->spelling.size();
            adopt(left, binary(found->precedence + 1));
        }
    }

    Expression unary() {
        skip_space();
        check_nesting(++depth_);
        const char sign = peek();
        Expression result{.position = at_};
        if (sign == '-' || sign == '+' || sign == '!' || sign == '~') {
            ++at_;
            Expression operand = unary();
            if (operand.kind == Kind::text) refuse(source_, result.position, "this operator needs a number");
            if (sign == '+') {
                result = std::move(operand);
            } else if (sign == '-' && operand.kind == Kind::number) {
                const Value number = operand.number;
                result.number = number.type == Value::Type::real ? Value::of_real(-number.real())
                                                                 : Value::of_unsigned(0 - number.bits);
            } else {
                result.kind = sign == '!' ? Kind::negation : Kind::calculation;
                result.operation = sign == '-' ? Operation::negate : Operation::complement;
                adopt(result, std::move(operand));
            }
        } else {
            result = primary();
        }
        --depth_;
        return result;
    }

    Expression primary() {
        const size_t start = at_;
        if (take("(")) {
            Expression inner = binary(1);
            if (take(")")) return inner;
            if (at_ == source_.size()) refuse(source_, start, "this '(' is never closed");
            fail_at_operator("expected an operator or ')'");
        }
        if (peek() == '"' || peek() == '\'') return {.kind = Kind::text, .position = start, .text = quoted()};
        if (is_digit(peek()) || (peek() == '.' && is_digit(peek(1))))
            return {.position = start, .number = number()};
        if (peek() == '$' || starts_name(peek()))
            return {.kind = Kind::field, .position = start, .field = field()};
        fail("expected a field, a number or a string");
    }

    std::string quoted() {
        const size_t start = at_++;
        for (; peek() != source_[start]; ++at_) {
            if (at_ + (peek() == '\\' ? 1 : 0) >= source_.size())
                refuse(source_, start, "this string does not end");
            if (peek() != '\\') continue;
            if (peek(1) != '\\' && peek(1) != '*' && peek(1) != source_[start]) {
                fail(R"(unknown escape; a string may hold \*, \\ and \")");
            }
            ++at_;
        }
        ++at_;
        return std::string(source_.substr(start + 1, at_ - start - 2));
    }

    Value number() {
        const char* const begin = source_.data() + at_;
        const char* const end = source_.data() + source_.size();
        const bool is_hexadecimal = sees("0x") || sees("0X");
        const char* const after_digits = std::find_if_not(begin, end, is_digit);
        const bool is_real =
            after_digits != end && std::string_view(".eE").find(*after_digits) != std::string_view::npos;
        double real = 0;
        uint64_t integer = 0;
        const auto [next, error] = is_real ? std::from_chars(begin, end, real)
                                   : is_hexadecimal
                                       ? std::from_chars(begin + 2, end, integer, 16)
                                       : std::from_chars(begin, end, integer, *begin == '0' ? 8 : 10);
        if (error == std::errc::result_out_of_range) fail("this number does not fit in 64 bits");
        const std::string_view suffixes = is_real ? "fFlL" : "uUlL";
        const char* const after = std::find_if(
            next, end, [&](char letter) { return suffixes.find(letter) == std::string_view::npos; });
        if (error != std::errc() ||
            (after != end && (starts_name(*after) || is_digit(*after) || *after == '.'))) {
            fail("this is not a number");
        }
        at_ += static_cast<size_t>(after - begin);
        return is_real ? Value::of_real(real) : Value::of_unsigned(integer);
    }

    /// `punctuation` is what it may hold besides letters and digits.
    std::string name(std::string_view punctuation = "") {
        skip_space();
        const size_t start = at_;
        if (!starts_name(peek())) fail("expected a name");
        while (starts_name(peek()) || is_digit(peek()) || punctuation.find(peek()) != std::string_view::npos)
            ++at_;
        return std::string(source_.substr(start, at_ - start));
    }

    FieldPath field() {
        FieldPath path;
        if (take("$ctx.")) {
            path.scope = Scope::context;
            path.name = name(":-");
        } else if (take("$app.")) {
            path.scope = Scope::application;
            path.name = name(".");
            if (!take(":")) fail("expected ':', as in $app.provider:name");
            path.name += ":" + name();
        } else if (peek() == '$') {
            fail("expected $ctx.NAME or $app.PROVIDER:NAME");
        } else {
            path.name = name();
        }
        for (;;) {
            check_nesting(path.parts.size());
            if (take(".") || take("->")) {
                path.parts.push_back({name(), 0});
            } else if (take("[")) {
                path.parts.push_back({"", index()});
            } else {
                return path;
            }
        }
    }

    uint64_t index() {
        skip_space();
        const size_t start = at_;
        const Value value = is_digit(peek()) ? number() : Value::absent();
        if (value.type != Value::Type::integer)
            refuse(source_, start, "an index must be a whole number, 0 or more");
        if (!take("]")) fail("expected ']'");
        return value.bits;
    }

    std::string_view source_;
    size_t at_ = 0;
    size_t depth_ = 0;
};

size_t count_characters(std::string_view text) {
    return static_cast<size_t>(
        std::count_if(text.begin(), text.end(), [](char byte) { return (byte & 0xC0) != 0x80; }));
}

}  // namespace

Expression parse(std::string_view source) { return Parser(source).whole(); }

void refuse(std::string_view source, size_t position, const std::string& cause) {
    constexpr size_t shown = 60;
    std::string line(source);
    std::replace_if(
        line.begin(), line.end(), [](char letter) { return letter >= '\t' && letter <= '\r'; }, ' ');
    const size_t start = position > shown ? position - shown : 0;
    const std::string before =
        (start > 0 ? "..." : "") + text::printable(line.substr(start, position - start));
    const std::string after =
        text::printable(line.substr(position, shown)) + (line.size() > position + shown ? "..." : "");
    throw UsageError(fmt::format("invalid filter, column {}: {}\n    {}{}\n    {}^",
                                 count_characters(source.substr(0, position)) + 1, cause, before, after,
                                 std::string(count_characters(before), ' ')));
}

}  // namespace furrow::filter
