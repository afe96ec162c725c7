#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace furrow::ctf {

/// The value of an attribute.
struct TsdlValue {
    enum class Type : uint8_t { number, string, name };

    Type type = Type::number;
    bool is_negative = false;
    uint64_t magnitude = 0;
    /// A string's content, or a name with its dots.
    std::string text;

    // Each throws an Error that names `attribute` if the value is of another kind.
    uint64_t to_unsigned(std::string_view attribute) const;
    int64_t to_signed(std::string_view attribute) const;
    bool to_boolean(std::string_view attribute) const;
    const std::string& to_text(std::string_view attribute) const;
};

/// Reads TSDL one token ahead. It throws Errors without a place; line() gives that.
class TsdlLexer {
public:
    explicit TsdlLexer(std::string_view text) : text_(text) {}

    /// Makes the first token at or after `offset` the current one.
    void seek(size_t offset);
    size_t offset() const { return start_; }
    size_t line() const;

    bool at_end() const { return token_.empty(); }
    bool sees(std::string_view token) const { return token_ == token; }
    bool sees_identifier() const;
    bool sees_string() const { return token_.starts_with('"') || token_.starts_with('\''); }
    std::string_view token() const { return token_; }

    std::string_view advance();
    bool take(std::string_view token);
    void expect(std::string_view token);
    [[noreturn]] void fail_expecting(std::string_view what) const;

    std::string_view identifier();
    /// Identifiers joined by dots.
    std::string dotted_name();
    TsdlValue value();

private:
    size_t skip_space(size_t offset);

    std::string_view text_;
    std::string_view token_;
    size_t start_ = 0;
};

}  // namespace furrow::ctf
