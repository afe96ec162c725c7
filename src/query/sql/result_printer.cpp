#include "query/sql/result_printer.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "io/formatting.hpp"
#include "symbols/names.hpp"
#include "text/printable.hpp"

namespace furrow::query::sql {
namespace {

constexpr size_t max_held_lines = 1000;
/// One long text does not push all the other rows apart.
constexpr size_t max_padded_width = 100;

size_t width_of(std::string_view text) {
    return static_cast<size_t>(std::ranges::count_if(text, [](char byte) { return (byte & 0xC0) != 0x80; }));
}

}  // namespace

ResultPrinter::ResultPrinter(sqlite3_stmt* statement, Format format, io::Output& output)
    : statement_(statement), format_(format), output_(output) {
    for (int column = 0; column < sqlite3_column_count(statement); ++column) {
        const char* const name = sqlite3_column_name(statement, column);
        names_.push_back(format == Format::text  ? text::printable(name)
                         : format == Format::csv ? io::csv_string(name)
                                                 : io::json_string(name) + ":");
    }
    if (names_.empty()) return;
    if (format == Format::csv) output_.buffer().append(fmt::format("{}\n", fmt::join(names_, ",")));
    if (format != Format::text) return;
    held_.emplace_back();
    for (const std::string& name : names_) held_[0].push_back({name});
}

ResultPrinter::Text ResultPrinter::text_of(sqlite3_value* value) const {
    const int type = sqlite3_value_type(value);
    if (type == SQLITE_NULL) return {format_ == Format::json_lines ? "null" : ""};
    if (type == SQLITE_INTEGER) return {fmt::format_int(sqlite3_value_int64(value)).str(), true};
    if (const std::optional<WideInteger> large = integer_of(value)) return {fmt::format("{}", *large), true};
    if (type == SQLITE_FLOAT) {
        char digits[io::longest_number];
        std::string number(digits, io::write_json_real(digits, sqlite3_value_double(value), false));
        if (format_ == Format::text) std::erase(number, '"');
        return {std::move(number), true};
    }
    const auto* const bytes = static_cast<const char*>(sqlite3_value_blob(value));
    std::string content(std::string_view(bytes, static_cast<size_t>(sqlite3_value_bytes(value))));
    if (type == SQLITE_BLOB) content = symbols::to_hexadecimal(content);
    return {format_ == Format::text  ? text::printable(content)
            : format_ == Format::csv ? io::csv_string(content)
                                     : io::json_string(content)};
}

void ResultPrinter::add_row() {
    const auto cell = [&](size_t column) {
        return text_of(sqlite3_column_value(statement_, static_cast<int>(column)));
    };
    io::ByteBuffer& buffer = output_.buffer();
    if (format_ == Format::text) {
        std::vector<Text> line;
        for (size_t column = 0; column < names_.size(); ++column) line.push_back(cell(column));
        if (!widths_.empty()) return print_aligned(line);
        held_.push_back(std::move(line));
        if (held_.size() > max_held_lines) print_held_lines();
        return;
    }
    for (size_t column = 0; column < names_.size(); ++column) {
        if (column != 0 || format_ == Format::json_lines) buffer.append(column != 0 ? ',' : '{');
        if (format_ == Format::json_lines) buffer.append(names_[column]);
        buffer.append(cell(column).content);
    }
    buffer.append(format_ == Format::json_lines ? "}\n" : "\n");
    output_.flush_if_full();
}

void ResultPrinter::print_aligned(const std::vector<Text>& line) {
    std::string text;
    for (size_t column = 0; column < line.size(); ++column) {
        const Text& cell = line[column];
        const size_t padding = widths_[column] - std::min(widths_[column], width_of(cell.content));
        text.append((column != 0 ? 2 : 0) + (cell.is_number ? padding : 0), ' ')
            .append(cell.content)
            .append(cell.is_number ? 0 : padding, ' ');
    }
    text.erase(text.find_last_not_of(' ') + 1);
    output_.buffer().append(text + '\n');
    output_.flush_if_full();
}

void ResultPrinter::print_held_lines() {
    widths_.resize(names_.size());
    for (const std::vector<Text>& line : held_) {
        for (size_t column = 0; column < line.size(); ++column) {
            widths_[column] =
                std::max(widths_[column], std::min(width_of(line[column].content), max_padded_width));
            held_[0][column].is_number |= line[column].is_number;
        }
    }
    for (const std::vector<Text>& line : std::exchange(held_, {})) print_aligned(line);
}

void ResultPrinter::finish() {
    if (!held_.empty()) print_held_lines();
    output_.flush();
}

}  // namespace furrow::query::sql
