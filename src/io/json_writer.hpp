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
    JsonWriter& key(std::string_view name);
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
    /// Writes a value that is JSON already.
    void raw(std::string_view json);

    template <typename Value>
    void member(std::string_view name, const Value& content) {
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

inline char* JsonWriter::start_value(size_t size) {
    char* out = buffer_.reserve(size + indent_width * depth_ + max_punctuation);
    const bool has_predecessor = std::exchange(needs_comma_, true);
    if (has_predecessor) *out++ = ',';
    if (std::exchange(is_line_due_, false) || (has_predecessor && style_.is_indented)) out = start_line(out);
    return out;
}

inline JsonWriter& JsonWriter::end_key(char* out) {
    *out++ = ':';
    if (style_.is_indented) *out++ = ' ';
    buffer_.commit(out);
    needs_comma_ = false;
    return *this;
}

inline JsonWriter& JsonWriter::key(std::string_view name) {
    char* out = start_value(name.size());
    *out++ = '"';
    out = std::copy(name.begin(), name.end(), out);
    *out++ = '"';
    return end_key(out);
}

inline void JsonWriter::raw(std::string_view json) {
    buffer_.commit(std::copy(json.begin(), json.end(), start_value(json.size())));
}

}  // namespace furrow::io
