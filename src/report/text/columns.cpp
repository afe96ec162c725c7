#include "report/text/columns.hpp"

#include <fmt/core.h>

#include <cmath>

#include "analysis/model/names.hpp"
#include "symbols/names.hpp"
#include "text/quantity.hpp"

namespace furrow::report {
namespace {

using analysis::Type;

constexpr size_t sparkline_width = 20;

std::string format_real(double value) {
    return std::abs(value) >= 1e6 && std::abs(value) < 1e15 ? fmt::format("{:.0f}", value)
                                                            : fmt::format("{:.6g}", value);
}

Piece format_cell(const Printer& printer, Type type, const analysis::Value& value) {
    if (std::holds_alternative<std::monostate>(value)) return {};
    switch (type) {
        case Type::count: return text::format_count(std::get<uint64_t>(value));
        case Type::bytes: return text::format_size(std::get<uint64_t>(value));
        case Type::duration: return printer.duration(std::get<uint64_t>(value));
        case Type::time: return printer.offset(std::get<int64_t>(value));
        case Type::real: return format_real(std::get<double>(value));
        case Type::frame:
        case Type::function: return printer.function(std::get<const symbols::Frame*>(value));
        case Type::process: return analysis::name_with_id(*std::get<const analysis::Process*>(value));
        case Type::thread: {
            const analysis::Thread* const thread = std::get<const analysis::Thread*>(value);
            return thread != nullptr ? name_of(*thread) : "";
        }
        case Type::series: return printer.sparkline(std::get<std::vector<uint64_t>>(value), sparkline_width);
        // The other types need a Column::Format.
        default: return std::get<std::string>(value);
    }
}

}  // namespace

Column Column::source(std::string title, Heading::Kind kind, std::string_view key) {
    return {std::move(title), kind, [=](const Row& row) { return source_of(row.frame(key)); }};
}

Column Column::rare_count(std::string title, std::string_view key) {
    return {std::move(title), Heading::number,
            [=](const Row& row) { return row.number(key) == 0 ? "" : text::format_count(row.number(key)); }};
}

Column Column::share(std::string_view key, uint64_t whole) {
    return {"Share", Heading::number, [=](const Row& row) { return percent(row.number(key), whole); }};
}

Column Column::bar(const Printer& printer, std::string_view key, uint64_t whole) {
    return {"", Heading::plain,
            [&printer, key, whole](const Row& row) { return printer.bar(row.number(key), whole); }};
}

Column& Column::in(Tone tone) {
    tone_ = tone;
    return *this;
}

Column& Column::optional() {
    heading_.is_optional = true;
    return *this;
}

Heading Column::heading(const Table& table) const {
    if (format_) return heading_;
    const Type type = table.column(key_).type;
    return {heading_.text,
            type <= Type::rate     ? Heading::number
            : type == Type::series ? Heading::plain
                                   : Heading::name,
            heading_.is_optional};
}

Piece Column::cell(const Printer& printer, const Row& row) const {
    Piece piece = format_ ? format_(row) : format_cell(printer, row.column(key_).type, row[key_]);
    if (tone_ != Tone::plain) piece.tone = tone_;
    return piece;
}

void print_table(Printer& printer, const Table& table, size_t usual_rows, std::string_view noun,
                 const std::vector<Column>& columns) {
    const size_t shown = printer.shown(table.size(), usual_rows);
    std::vector<Heading> headings;
    std::vector<Line> lines(shown);
    for (const Column& column : columns) {
        headings.push_back(column.heading(table));
        for (size_t index = 0; index < shown; ++index)
            lines[index].push_back(column.cell(printer, table[index]));
    }
    printer.table(headings, std::move(lines));
    if (!noun.empty()) printer.rest(table.size(), shown, noun);
}

Piece source_of(const symbols::Frame* frame) {
    if (frame == nullptr || (frame->file.empty() && frame->function.empty())) return {};
    if (frame->file.empty()) return {std::string(symbols::base_name(frame->binary)), Tone::faint};
    return {fmt::format("{}:{}", symbols::base_name(frame->file), frame->line),
            frame->author == symbols::Author::user ? Tone::accent : Tone::faint};
}

std::string percent(uint64_t part, uint64_t whole) {
    return whole == 0 ? ""
                      : fmt::format("{:.1f}%", 100 * static_cast<double>(part) / static_cast<double>(whole));
}

std::string name_of(const analysis::Thread& thread) {
    const analysis::Process& process = *thread.process;
    if (!thread.tid || thread.tid == process.pid) return analysis::name_with_id(process);
    if (!process.pid) return analysis::name_with_id(thread);
    return analysis::name_with_id(process) + "/" + std::to_string(*thread.tid) +
           (thread.name.empty() || thread.name == process.name ? "" : " " + thread.name);
}

}  // namespace furrow::report
