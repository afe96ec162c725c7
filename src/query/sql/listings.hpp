#pragma once

#include "query/database.hpp"

namespace furrow::query::sql {

/// The tables "tables" and "columns", which describe those of `database` that may have rows.
Tables make_listings(const Database& database);

}  // namespace furrow::query::sql
