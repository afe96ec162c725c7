#pragma once

#include <deque>
#include <set>

#include "query/sql/sqlite.hpp"

namespace furrow::query::sql {

/// Makes tables known to a connection, which must be closed before this goes.
class VirtualTables {
public:
    explicit VirtualTables(std::function<void(uint64_t)> progress) : show_progress(std::move(progress)) {}

    /// Nothing is read until a statement names the table.
    void add(sqlite3* connection, const Table& table);

    const std::function<void(uint64_t)> show_progress;
    /// Those that statements have named.
    std::set<const Table*> named;
    /// The columns that have given a number from 2^63 on.
    std::set<std::string> large_columns;
    /// What a scan has thrown, for which the statement has failed.
    std::exception_ptr failure;

    struct Entry {
        VirtualTables& owner;
        const Table& table;
    };

private:
    std::deque<Entry> entries_;
};

}  // namespace furrow::query::sql
