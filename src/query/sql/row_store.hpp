#pragma once

#include "query/row_stream.hpp"
#include "query/sql/sqlite.hpp"

namespace furrow::query::sql {

/// A copy of a scan's rows with an index, for the inner table of a join. SQLite makes no such index of its
/// own on a virtual table.
class RowStore {
public:
    /// `tests` say which cells are compared, and how.
    RowStore(const Table& table, const std::vector<size_t>& columns, const std::vector<Comparison>& tests,
             RowStream& rows);

    /// It has a parameter for each test, and gives the cells and then the row's id.
    Statement make_search() const { return prepare(connection_.get(), search_); }

private:
    Connection connection_ = open_connection();
    std::string search_;
};

}  // namespace furrow::query::sql
