#pragma once

#include "report/text/printer.hpp"

// Renders an analysis::Table as text.
namespace furrow::report {

using analysis::Row;
using analysis::Table;

/// A column of a table as it is printed.
class Column {
public:
    using Format = std::function<Piece(const Row&)>;

    /// Shows the table's column `key` in the usual way for its type.
    Column(std::string title, std::string_view key) : heading_{std::move(title)}, key_(key) {}
    Column(std::string title, Heading::Kind kind, Format format)
        : heading_{std::move(title), kind}, format_(std::move(format)) {}

    /// The file and line of a frame.
    static Column source(std::string title, Heading::Kind kind, std::string_view key);
    /// A count that is blank for zero, so that the column is left out if all are.
    static Column rare_count(std::string title, std::string_view key);
    static Column share(std::string_view key, uint64_t whole);
    static Column bar(const Printer& printer, std::string_view key, uint64_t whole);

    Column& in(Tone tone);
    Column& strong() { return in(Tone::strong); }
    /// See Heading::is_optional.
    Column& optional();

    Heading heading(const Table& table) const;
    Piece cell(const Printer& printer, const Row& row) const;

private:
    Heading heading_;
    std::string_view key_;
    Format format_;
    Tone tone_ = Tone::plain;
};

/// Prints the first rows: `usual_rows` of them without --top. Then says how many more there are, unless
/// `noun` is empty.
void print_table(Printer& printer, const Table& table, size_t usual_rows, std::string_view noun,
                 const std::vector<Column>& columns);

/// "shop.cpp:12", or else the binary of a function that has a name.
Piece source_of(const symbols::Frame* frame);
std::string percent(uint64_t part, uint64_t whole);
/// "shop 4711/4712", or "shop 4711" for the first thread.
std::string name_of(const analysis::Thread& thread);

}  // namespace furrow::report
