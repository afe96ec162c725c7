#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "filter/program.hpp"

// A filter expression as a tree: between the parser and the compiler.
namespace furrow::filter {

struct FieldPath {
    struct Part {
        std::string member;
        uint64_t index = 0;
    };

    Scope scope = Scope::payload;
    std::string name;
    std::vector<Part> parts;
};

struct Expression {
    enum class Kind : uint8_t { number, text, field, calculation, comparison, negation, all, any };

    Kind kind = Kind::number;
    /// Where it starts, or where its operator is, in bytes.
    size_t position = 0;
    size_t height = 1;
    Value number = Value::absent();
    /// A string as it was typed, with its escapes.
    std::string text = {};
    FieldPath field = {};
    bytecode::Operation operation = {};
    uint8_t relation = 0;
    std::vector<Expression> operands = {};
};

Expression parse(std::string_view source);

/// Throws a UsageError that shows `source` and points at the byte at `position`.
[[noreturn]] void refuse(std::string_view source, size_t position, const std::string& cause);

}  // namespace furrow::filter
