#pragma once

#include <string>
#include <vector>

#include "io/output.hpp"
#include "query/sql/querying.hpp"
#include "query/sql/sqlite.hpp"

namespace furrow::query::sql {

using Format = QueryRequest::Format;

/// Prints the rows of one statement as they come.
class ResultPrinter {
public:
    ResultPrinter(sqlite3_stmt* statement, Format format, io::Output& output);

    void add_row();
    void finish();

private:
    struct Text {
        std::string content;
        bool is_number = false;
    };

    Text text_of(sqlite3_value* value) const;
    void print_aligned(const std::vector<Text>& line);
    void print_held_lines();

    sqlite3_stmt* statement_;
    Format format_;
    io::Output& output_;
    /// As the format writes them.
    std::vector<std::string> names_;
    /// The heading and the first rows of a text, from which the widths are taken.
    std::vector<std::vector<Text>> held_;
    std::vector<size_t> widths_;
};

}  // namespace furrow::query::sql
