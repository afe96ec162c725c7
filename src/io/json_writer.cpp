#include "io/json_writer.hpp"

#include <fmt/core.h>

#include <cmath>
#include <utility>

#include "text/printable.hpp"

namespace furrow::io {

void JsonWriter::literal(std::string_view text) {
    if (std::exchange(needs_comma_, true)) buffer_ += ',';
    buffer_ += text;
}

JsonWriter& JsonWriter::key(std::string_view name) {
    literal("\"");
    buffer_.append(name).append("\":");
    needs_comma_ = false;
    return *this;
}

JsonWriter& JsonWriter::text_key(std::string_view name) {
    value(name);
    buffer_ += ':';
    needs_comma_ = false;
    return *this;
}

void JsonWriter::value(std::string_view text) {
    const auto escape = [&](uint32_t unit) {
        fmt::format_to(std::back_inserter(buffer_), "\\u{:04x}", unit);
    };
    literal("\"");
    for (size_t length = 1; !text.empty(); text.remove_prefix(std::max<size_t>(length, 1))) {
        uint32_t point = static_cast<unsigned char>(text[0]);
        length = point < 0x80 ? 1 : text::utf8_length(text);
        if (length != 1) point = length == 0 ? 0xFFFD : point & 0x7FU >> length;
        for (size_t at = 1; at < length; ++at)
            point = point << 6U | (static_cast<unsigned char>(text[at]) & 0x3FU);
        if (point > 0xFFFF) {
            escape(0xD800 + ((point - 0x10000) >> 10U));
            escape(0xDC00 + (point & 0x3FFU));
        } else if (point < ' ' || point > '~' || point == '<') {
            escape(point);
        } else {
            if (point == '"' || point == '\\') buffer_ += '\\';
            buffer_ += text[0];
        }
    }
    buffer_ += '"';
}

void JsonWriter::value(double number) { literal(std::isfinite(number) ? fmt::format("{}", number) : "null"); }

void JsonWriter::open(char bracket) {
    literal({&bracket, 1});
    needs_comma_ = false;
}

void JsonWriter::close(char bracket) {
    constexpr size_t piece = 32 << 10;
    buffer_ += bracket;
    needs_comma_ = true;
    if (buffer_.size() >= piece) flush();
}

void JsonWriter::flush() {
    write_(buffer_);
    buffer_.clear();
}

}  // namespace furrow::io
