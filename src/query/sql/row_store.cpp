#include "query/sql/row_store.hpp"

#include <fmt/core.h>

namespace furrow::query::sql {

RowStore::RowStore(const Table& table, const std::vector<size_t>& columns,
                   const std::vector<Comparison>& tests, RowStream& rows) {
    const auto run = [&](const std::string& text) { step(prepare(connection_.get(), text).get()); };
    std::string definitions, parameters;
    for (size_t cell = 0; cell < columns.size(); ++cell) {
        definitions += fmt::format("c{} {}, ", cell, declared_type(table.columns[columns[cell]]));
        parameters += "?, ";
    }
    run("create table copy(" + definitions + "id integer)");
    run("begin");
    const Statement insertion = prepare(connection_.get(), "insert into copy values(" + parameters + "?)");
    while (const RowView row = rows.next()) {
        for (size_t cell = 0; cell < columns.size(); ++cell)
            bind(insertion.get(), static_cast<int>(cell + 1), row[cell]);
        bind(insertion.get(), static_cast<int>(columns.size() + 1), Cell::of(row.id()));
        step(insertion.get());
        sqlite3_reset(insertion.get());
    }

    constexpr const char* operators[] = {"=", "<>", "<", "<=", ">", ">="};
    std::string equal, ordered;
    search_ = "select * from copy where true";
    for (const Comparison& test : tests) {
        search_ += fmt::format(" and c{} {} ?", test.index, operators[static_cast<size_t>(test.operation)]);
        if (test.operation != Comparison::Operator::unequal)
            (test.operation == Comparison::Operator::equal ? equal : ordered) +=
                fmt::format(", c{}", test.index);
    }
    if (const std::string keys = equal + ordered; !keys.empty())
        run("create index by_key on copy(" + keys.substr(2) + ")");
    run("commit");
}

}  // namespace furrow::query::sql
