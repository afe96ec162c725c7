#pragma once

#include <concepts>
#include <optional>
#include <utility>
#include <vector>

#include "io/formatting.hpp"
#include "io/output.hpp"

namespace furrow::io {

struct JsonStyle {
    JsonDialect dialect = JsonDialect::utf8;
    /// Puts each member and element on a line of its own, with two spaces for each level.
    bool is_indented = false;
};

/// What `--json` prints for people and scripts alike.
constexpr JsonStyle readable_json{JsonDialect::ascii, true};

/// Writes JSON as a stream and adds the commas. It builds no document, because a report can have millions of
/// rows, and a tree of them would take many times their memory and time.
class JsonWriter {
public:
    /// Collects the text in memory; see text().
    explicit JsonWriter(JsonStyle style) : style_(style), buffer_(own_buffer_) {}
    /// Writes to `output`, which the caller flushes at the end.
    JsonWriter(JsonStyle style, Output& output) : style_(style), output_(&output), buffer_(output.buffer()) {}
    JsonWriter(const JsonWriter&) = delete;

    std::string_view text() const { return buffer_.view(); }

    /// `name` must need no escapes.
    [[gnu::always_inline]] JsonWriter& key(std::string_view name) { return end_key(start_quoted(name)); }
    /// For a name that may hold any bytes.
    JsonWriter& escaped_key(std::string_view name);

    void value(std::string_view text);
    void value(const std::string& text) { value(std::string_view(text)); }
    void value(const char* text) { value(std::string_view(text)); }
    void value(bool truth) { raw(truth ? "true" : "false"); }
    /// Writes null for an infinity or a NaN.
    void value(double number);
    void value(std::signed_integral auto number) {
        buffer_.commit(write_signed(start_value(longest_number), number));
    }
    void value(std::unsigned_integral auto number) {
        buffer_.commit(write_decimal(start_value(longest_number), number));
    }
    void value(std::nullopt_t) { raw("null"); }
    template <typename Value>
    void value(const std::optional<Value>& maybe) {
        maybe ? value(*maybe) : value(std::nullopt);
    }
    template <typename Value>
    void value(const std::vector<Value>& elements) {
        array([&] {
            for (const Value& element : elements) value(element);
        });
    }
    /// Writes a string that needs no escapes, which is quicker than value().
    void plain(std::string_view text) { buffer_.commit(start_quoted(text)); }
    /// Writes a value that is JSON already.
    void raw(std::string_view json);

    template <typename Value>
    [[gnu::always_inline]] void member(std::string_view name, const Value& content) {
        key(name).value(content);
    }
    /// Writes null if `text` is empty.
    void member_or_null(std::string_view name, std::string_view text) {
        text.empty() ? member(name, std::nullopt) : member(name, text);
    }

    /// `fill()` writes the members.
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
    /// An array with an object for each of `items`, whose members `fill(item)` writes.
    template <typename Items, typename Fill>
    void objects(const Items& items, const Fill& fill) {
        array([&] {
            for (const auto& item : items) object([&] { fill(item); });
        });
    }
    template <typename... Values>
    void tuple(const Values&... values) {
        array([&] { (value(values), ...); });
    }

    // For an object or array that stays open across calls.
    void open(char bracket);
    void close(char bracket);
    /// Starts a new line before the next value or closing bracket.
    void break_line() { is_line_due_ = true; }

private:
    static constexpr size_t indent_width = 2;
    /// Around one value: a comma, a line feed, two quotes, a colon and a space.
    static constexpr size_t max_punctuation = 6;

    /// Writes the separator, and returns where a value of up to `size` bytes goes.
    char* start_value(size_t size);
    char* start_quoted(std::string_view text);
    char* start_line(char* out);
    JsonWriter& end_key(char* out);

    JsonStyle style_;
    Output* output_ = nullptr;
    ByteBuffer own_buffer_;
    ByteBuffer& buffer_;
    /// A copy of the current string, because the escaper reads a little past the end.
    ByteBuffer padded_;
    size_t depth_ = 0;
    bool needs_comma_ = false;
    bool is_line_due_ = false;
};

// These are inline, so that a constant key costs a few stores.

[[gnu::always_inline]] inline char* JsonWriter::start_value(size_t size) {
    char* out = buffer_.reserve(size + indent_width * depth_ + max_punctuation);
    const bool has_predecessor = std::exchange(needs_comma_, true);
    if (has_predecessor) *out++ = ',';
    if (std::exchange(is_line_due_, false) || (has_predecessor && style_.is_indented)) out = start_line(out);
    return out;
}

[[gnu::always_inline]] inline JsonWriter& JsonWriter::end_key(char* out) {
    *out++ = ':';
    if (style_.is_indented) *out++ = ' ';
    buffer_.commit(out);
    needs_comma_ = false;
    return *this;
}

[[gnu::always_inline]] inline char* JsonWriter::start_quoted(std::string_view text) {
    char* out = start_value(text.size());
    *out++ = '"';
    out = std::copy(text.begin(), text.end(), out);
    *out++ = '"';
    return out;
}

inline void JsonWriter::open(char bracket) {
    raw({&bracket, 1});
    ++depth_;
    needs_comma_ = false;
    is_line_due_ = style_.is_indented;
}

inline void JsonWriter::close(char bracket) {
    char* out = buffer_.reserve(indent_width * --depth_ + max_punctuation);
    const bool has_content = std::exchange(needs_comma_, true);
    if (style_.is_indented ? has_content : is_line_due_) out = start_line(out);
    is_line_due_ = false;
    *out++ = bracket;
    buffer_.commit(out);
    if (output_ != nullptr) output_->flush_if_full();
}

inline void JsonWriter::raw(std::string_view json) {
    buffer_.commit(std::copy(json.begin(), json.end(), start_value(json.size())));
}

}  // namespace furrow::io
