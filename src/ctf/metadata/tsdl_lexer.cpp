#include "ctf/metadata/tsdl_lexer.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>

#include "os/error.hpp"
#include "text/printable.hpp"

namespace furrow::ctf {
namespace {

constexpr size_t none = std::string_view::npos;

bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }
bool is_letter(char letter) {
    return (letter >= 'a' && letter <= 'z') || (letter >= 'A' && letter <= 'Z') || letter == '_';
}

uint64_t parse_number(std::string_view token) {
    std::string_view digits = token.substr(0, token.find_last_not_of("uUlL") + 1);
    const bool is_hexadecimal = digits.starts_with("0x") || digits.starts_with("0X");
    const int base = is_hexadecimal ? 16 : digits.starts_with('0') ? 8 : 10;
    if (is_hexadecimal) digits.remove_prefix(2);
    uint64_t number = 0;
    const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), number, base);
    if (error != std::errc() || end != digits.data() + digits.size()) {
        throw Error(text::in_quotes(token) + " is not a number of at most 64 bits");
    }
    return number;
}

/// Takes the escape at the start of `rest`, which follows a backslash, and gives its character.
char take_escape(std::string_view& rest) {
    constexpr std::string_view letters = "abfnrtv\\'\"?";
    constexpr std::string_view meanings = "\a\b\f\n\r\t\v\\'\"?";
    if (const size_t found = letters.find(rest[0]); found != none) {
        rest.remove_prefix(1);
        return meanings[found];
    }
    const bool is_hexadecimal = rest[0] == 'x';
    const std::string_view digits = is_hexadecimal ? rest.substr(1, 2) : rest.substr(0, 3);
    unsigned code = 0;
    const auto [end, error] =
        std::from_chars(digits.data(), digits.data() + digits.size(), code, is_hexadecimal ? 16 : 8);
    if (error != std::errc())
        throw Error("a string has the unknown escape " + text::in_quotes("\\" + std::string(1, rest[0])));
    rest.remove_prefix(static_cast<size_t>(end - rest.data()));
    return static_cast<char>(code);
}

std::string parse_string(std::string_view token) {
    std::string_view rest = token.substr(1, token.size() - 2);
    std::string content;
    while (!rest.empty()) {
        const char letter = rest[0];
        rest.remove_prefix(1);
        content += letter == '\\' ? take_escape(rest) : letter;
    }
    return content.substr(0, content.find('\0'));
}

[[noreturn]] void refuse_attribute(std::string_view attribute, std::string_view kind) {
    throw Error(fmt::format("{} must be {}", text::in_quotes(attribute), kind));
}

}  // namespace

uint64_t TsdlValue::to_unsigned(std::string_view attribute) const {
    if (type != Type::number || (is_negative && magnitude != 0))
        refuse_attribute(attribute, "a number, 0 or more");
    return magnitude;
}

int64_t TsdlValue::to_signed(std::string_view attribute) const {
    if (type != Type::number || magnitude > uint64_t{INT64_MAX} + (is_negative ? 1 : 0)) {
        refuse_attribute(attribute, "a signed number of at most 64 bits");
    }
    return static_cast<int64_t>(is_negative ? 0 - magnitude : magnitude);
}

bool TsdlValue::to_boolean(std::string_view attribute) const {
    if (type == Type::number) return magnitude != 0;
    if (text != "true" && text != "TRUE" && text != "false" && text != "FALSE")
        refuse_attribute(attribute, "true or false");
    return text == "true" || text == "TRUE";
}

const std::string& TsdlValue::to_text(std::string_view attribute) const {
    if (type == Type::number) refuse_attribute(attribute, "a name or a string");
    return text;
}

size_t TsdlLexer::skip_space(size_t offset) {
    for (;;) {
        while (offset < text_.size() &&
               (text_[offset] == ' ' || (text_[offset] >= '\t' && text_[offset] <= '\r')))
            ++offset;
        const std::string_view rest = text_.substr(offset);
        if (rest.starts_with("//")) {
            offset = std::min(text_.find('\n', offset), text_.size());
        } else if (rest.starts_with("/*")) {
            start_ = offset;
            offset = text_.find("*/", offset + 2);
            if (offset == none) throw Error("a comment does not end");
            offset += 2;
        } else {
            return offset;
        }
    }
}

void TsdlLexer::seek(size_t offset) {
    token_ = {};
    start_ = skip_space(offset);
    const std::string_view rest = text_.substr(start_);
    if (rest.empty()) return;
    size_t size = 1;
    if (is_letter(rest[0]) || is_digit(rest[0])) {
        while (size < rest.size() && (is_letter(rest[size]) || is_digit(rest[size]))) ++size;
    } else if (rest[0] == '"' || rest[0] == '\'') {
        while (size < rest.size() && rest[size] != rest[0]) size += rest[size] == '\\' ? 2 : 1;
        if (size++ >= rest.size()) throw Error("a string does not end");
    } else if (rest.starts_with("...")) {
        size = 3;
    } else if (rest.starts_with(":=") || rest.starts_with("->")) {
        size = 2;
    } else if (std::string_view("{}[]()<>;,.:=+-*").find(rest[0]) == none) {
        throw Error("unexpected character " + text::in_quotes(rest.substr(0, 1)));
    }
    token_ = rest.substr(0, size);
}

size_t TsdlLexer::line() const {
    const std::string_view before = text_.substr(0, start_);
    return 1 + static_cast<size_t>(std::count(before.begin(), before.end(), '\n'));
}

bool TsdlLexer::sees_identifier() const { return !token_.empty() && is_letter(token_[0]); }

std::string_view TsdlLexer::advance() {
    const std::string_view taken = token_;
    seek(start_ + taken.size());
    return taken;
}

bool TsdlLexer::take(std::string_view token) {
    if (!sees(token)) return false;
    advance();
    return true;
}

void TsdlLexer::expect(std::string_view token) {
    if (!take(token)) fail_expecting(text::in_quotes(token));
}

void TsdlLexer::fail_expecting(std::string_view what) const {
    throw Error(fmt::format("expected {}, found {}", what,
                            at_end() ? "the end of the metadata" : text::in_quotes(token_)));
}

std::string_view TsdlLexer::identifier() {
    if (!sees_identifier()) fail_expecting("a name");
    return advance();
}

std::string TsdlLexer::dotted_name() {
    std::string name(identifier());
    while (take(".") || take("->")) name.append(".").append(identifier());
    return name;
}

TsdlValue TsdlLexer::value() {
    TsdlValue result;
    size_t parentheses = 0;
    while (take("(")) ++parentheses;
    if (sees_string()) {
        result.type = TsdlValue::Type::string;
        result.text = parse_string(token_);
        advance();
    } else if (sees_identifier()) {
        result.type = TsdlValue::Type::name;
        result.text = dotted_name();
    } else {
        while (sees("-") || sees("+")) result.is_negative ^= advance() == "-";
        if (at_end() || !is_digit(token_[0])) fail_expecting("a value");
        result.magnitude = parse_number(token_);
        advance();
    }
    while (parentheses-- > 0) expect(")");
    return result;
}

}  // namespace furrow::ctf
