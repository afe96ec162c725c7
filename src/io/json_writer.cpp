#include "io/json_writer.hpp"

#include <fmt/core.h>

#include <cmath>
#include <utility>

namespace furrow::io {

char* JsonWriter::start_line(char* out) {
    *out++ = '\n';
    return std::fill_n(out, style_.is_indented ? indent_width * depth_ : 0, ' ');
}

JsonWriter& JsonWriter::escaped_key(std::string_view name) {
    value(name);
    return end_key(buffer_.reserve(2));
}

void JsonWriter::value(std::string_view text) {
    padded_.truncate(0);
    padded_.append(text);
    buffer_.commit(
        write_json_string(start_value(string_growth * text.size()), padded_.view(), style_.dialect));
}

void JsonWriter::value(double number) { raw(std::isfinite(number) ? fmt::format("{}", number) : "null"); }

}  // namespace furrow::io
