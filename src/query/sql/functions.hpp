#pragma once

#include "query/sql/sqlite.hpp"

namespace furrow::query::sql {

/// Percentiles, an exact sum(), and the functions for unsigned numbers. docs/questions.md lists them.
void add_functions(sqlite3* connection);

}  // namespace furrow::query::sql
