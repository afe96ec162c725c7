#pragma once

#include "analysis/model/distribution.hpp"
#include "report/html/json_list.hpp"
#include "report/html/labels.hpp"

namespace furrow::report::html {

struct Column {
    const char* title;
    /// "label", or a Unit of web/src/data.ts.
    const char* unit;
};

/// A table of the page, which takes rows until it has used its share of the page.
class Table {
public:
    /// `order` is the column that the rows come sorted by.
    Table(const char* section, const char* title, std::vector<Column> columns, size_t order)
        : section_(section), title_(title), columns_(std::move(columns)), order_(order) {}

    /// `write` gives a row's JSON from row(). Adds nothing to `tables` if there are no rows.
    template <typename Rows, typename Write>
    void add_to(JsonList& tables, Labels& labels, const Rows& rows, Write write) {
        labels.allow(label_capacity);
        for (const auto& each : rows) {
            if (rows_.count() == max_rows || rows_.bytes() > max_bytes || labels.is_nearly_full()) break;
            rows_.add("{}", write(each));
        }
        if (!rows.empty()) tables.add("{}", json(rows.size()));
    }

private:
    static constexpr size_t max_rows = 2'000;
    static constexpr size_t max_bytes = 200'000;
    static constexpr size_t label_capacity = 100'000;

    std::string json(size_t total) const;

    const char* section_;
    const char* title_;
    std::vector<Column> columns_;
    size_t order_;
    JsonList rows_;
};

/// `members` come from the functions below.
template <typename... Cells>
std::string row(const std::string& members, Cells... cells) {
    JsonList list;
    (list.add("{}", cells), ...);
    return "{\"cells\":" + list.json() + members + "}";
}

std::string histogram_member(const analysis::Distribution& durations);
/// Innermost first.
std::string stack_member(const symbols::Frames& frames, Labels& labels);

}  // namespace furrow::report::html
