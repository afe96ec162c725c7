#pragma once

#include "analysis/model/table.hpp"
#include "report/html/labels.hpp"

// Renders an analysis::Table as the Table of web/src/data.ts.
namespace furrow::report::html {

struct PageColumn {
    /// Empty for a stack, a histogram or a list of instances, which the page shows when a row is clicked.
    std::string_view title;
    std::string_view key;
    /// The text for a frame or a thread that is null.
    const char* if_unknown = "(place not recorded)";
    /// If it is set, it gives the cell in place of `key`.
    std::function<uint32_t(const analysis::Row&)> label = {};
    /// If it is set, it writes the value of a column without a title, or nothing.
    std::function<void(io::JsonWriter&, const analysis::Row&)> write = {};
};

struct PageTable {
    std::string_view section;
    std::string_view title;
    /// The index of the cell by which the rows come sorted.
    size_t order = 0;
    std::vector<PageColumn> columns;
    /// The name of the range that the rows divide among them, if any.
    std::string_view divides = {};
};

/// Writes rows until the table has used its share of the page, and writes nothing if there are none. Times
/// count from `origin`.
void write_table(io::JsonWriter& json, const PageTable& layout, const analysis::Table& table, Labels& labels,
                 int64_t origin);

}  // namespace furrow::report::html
