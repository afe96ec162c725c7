#pragma once

#include <sqlite3.h>

#include <memory>
#include <optional>
#include <string>

#include "query/table.hpp"

// Owners of SQLite's objects, and how cells become its values.
//
// Its integers are signed. A number from 2^63 on is a blob of twenty decimal digits, which is exact, sorts
// after all other numbers and in its own order, and gives the nearest real in arithmetic. No other value of a
// table is a blob.
namespace furrow::query::sql {

struct Close {
    void operator()(sqlite3* connection) const { sqlite3_close_v2(connection); }
    void operator()(sqlite3_stmt* statement) const { sqlite3_finalize(statement); }
};
using Connection = std::unique_ptr<sqlite3, Close>;
using Statement = std::unique_ptr<sqlite3_stmt, Close>;

/// A temporary database, which goes to disk when it outgrows its cache.
Connection open_connection();
/// These three throw an Error with SQLite's text.
void check(sqlite3* connection, int result);
Statement prepare(sqlite3* connection, const std::string& text);
/// Whether there is a row.
bool step(sqlite3_stmt* statement);

std::string quoted_name(std::string_view identifier);
/// The name of the column's affinity.
const char* declared_type(const Column& column);

__extension__ using WideInteger = __int128;
inline constexpr size_t large_digits = 20;

/// The blob for a number from 2^63 up to what twenty digits hold.
std::string large_number(WideInteger number);
/// Of an integer, or of such a blob.
std::optional<WideInteger> integer_of(sqlite3_value* value);

/// A number past twenty digits, or below the least integer, becomes a real.
void set_result(sqlite3_context* context, WideInteger number);
void set_result(sqlite3_context* context, const Cell& cell);
void bind(sqlite3_stmt* statement, int index, const Cell& cell);

}  // namespace furrow::query::sql
