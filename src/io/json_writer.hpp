#pragma once

#include <charconv>
#include <functional>
#include <optional>
#include <string>

namespace furrow::io {

/// Writes JSON as it goes. A report can have millions of rows, and a document tree would take many times
/// their memory and time. The text is ASCII without `<`; bytes that are not UTF-8 become U+FFFD.
class JsonWriter {
public:
    explicit JsonWriter(const std::function<void(std::string_view)>& write) : write_(write) {}

    /// `name` needs no escapes.
    JsonWriter& key(std::string_view name);
    /// For a name that comes from a trace.
    JsonWriter& text_key(std::string_view name);

    void value(std::string_view text);
    void value(const std::string& text) { value(std::string_view(text)); }
    void value(bool truth) { literal(truth ? "true" : "false"); }
    /// Null unless it is finite.
    void value(double number);
    void value(std::integral auto number) {
        char digits[24];
        literal({digits, std::to_chars(digits, std::end(digits), number).ptr});
    }
    template <typename Value>
    void value(const std::optional<Value>& maybe) {
        maybe ? value(*maybe) : null();
    }
    void null() { literal("null"); }

    template <typename Value>
    void member(std::string_view name, const Value& content) {
        key(name).value(content);
    }
    /// Null if it is empty.
    void member_or_null(std::string_view name, std::string_view text) {
        text.empty() ? key(name).null() : key(name).value(text);
    }

    template <typename Fill>
    void object(const Fill& fill) {
        open('{');
        fill();
        close('}');
    }
    template <typename Fill>
    void array(const Fill& fill) {
        open('[');
        fill();
        close(']');
    }
    void flush();

private:
    void literal(std::string_view text);
    void open(char bracket);
    void close(char bracket);

    const std::function<void(std::string_view)>& write_;
    std::string buffer_;
    bool needs_comma_ = false;
};

}  // namespace furrow::io
