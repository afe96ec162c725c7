#include "query/sql/sqlite.hpp"

#include "os/error.hpp"

namespace furrow::query::sql {

Connection open_connection() {
    sqlite3* opened = nullptr;
    const int result = sqlite3_open_v2(
        "", &opened, SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX, nullptr);
    Connection connection(opened);
    check(opened, result);
    check(opened, sqlite3_exec(opened, "pragma journal_mode = off; pragma cache_size = -16384", nullptr,
                               nullptr, nullptr));
    return connection;
}

void check(sqlite3* connection, int result) {
    if (result == SQLITE_OK || result == SQLITE_ROW || result == SQLITE_DONE) return;
    const bool lacks_room = result == SQLITE_FULL || result == SQLITE_IOERR;
    throw Error(std::string(sqlite3_errmsg(connection)) +
                    (lacks_room ? "; large sorts and joins need room in $TMPDIR, or else /var/tmp" : ""),
                result == SQLITE_ERROR ? ErrorCode::usage : ErrorCode::failure);
}

Statement prepare(sqlite3* connection, const std::string& text) {
    sqlite3_stmt* statement = nullptr;
    check(connection, sqlite3_prepare_v2(connection, text.c_str(), -1, &statement, nullptr));
    return Statement(statement);
}

bool step(sqlite3_stmt* statement) {
    const int result = sqlite3_step(statement);
    check(sqlite3_db_handle(statement), result);
    return result == SQLITE_ROW;
}

std::string quoted_name(std::string_view identifier) {
    std::string text = "\"";
    for (const char letter : identifier) text.append(letter == '"' ? 2 : 1, letter);
    return text + '"';
}

const char* declared_type(const Column& column) {
    // SQLite converts nothing for that one.
    if (column.is_mixed) return "blob";
    return column.is_list || column.type >= Type::text ? "text"
           : column.type >= Type::float32              ? "real"
                                                       : "integer";
}

std::string large_number(WideInteger number) {
    std::string digits(large_digits, '0');
    for (auto digit = digits.rbegin(); digit != digits.rend(); ++digit, number /= 10)
        *digit = static_cast<char>('0' + number % 10);
    return digits;
}

std::optional<WideInteger> integer_of(sqlite3_value* value) {
    const int type = sqlite3_value_type(value);
    if (type == SQLITE_INTEGER) return sqlite3_value_int64(value);
    if (type != SQLITE_BLOB || sqlite3_value_bytes(value) != large_digits) return std::nullopt;
    WideInteger number = 0;
    for (const char digit :
         std::string_view(static_cast<const char*>(sqlite3_value_blob(value)), large_digits)) {
        if (digit < '0' || digit > '9') return std::nullopt;
        number = 10 * number + (digit - '0');
    }
    return number > INT64_MAX ? std::optional(number) : std::nullopt;
}

void set_result(sqlite3_context* context, WideInteger number) {
    constexpr WideInteger limit = WideInteger{10'000'000'000} * 10'000'000'000;
    if (number < INT64_MIN || number >= limit)
        return sqlite3_result_double(context, static_cast<double>(number));
    if (number <= INT64_MAX) return sqlite3_result_int64(context, static_cast<int64_t>(number));
    sqlite3_result_blob(context, large_number(number).data(), large_digits, SQLITE_TRANSIENT);
}

void set_result(sqlite3_context* context, const Cell& cell) {
    switch (cell.tag) {
        case Cell::Tag::null: return sqlite3_result_null(context);
        case Cell::Tag::unsigned_integer:
            if (cell.bits > INT64_MAX) [[unlikely]]
                return set_result(context, WideInteger{cell.bits});
            [[fallthrough]];
        case Cell::Tag::signed_integer: return sqlite3_result_int64(context, static_cast<int64_t>(cell.bits));
        case Cell::Tag::real: return sqlite3_result_double(context, std::bit_cast<double>(cell.bits));
        default:
            return sqlite3_result_text(context, cell.bytes.data(), static_cast<int>(cell.bytes.size()),
                                       SQLITE_TRANSIENT);
    }
}

void bind(sqlite3_stmt* statement, int index, const Cell& cell) {
    if (cell.tag == Cell::Tag::null)
        sqlite3_bind_null(statement, index);
    else if (cell.tag == Cell::Tag::real)
        sqlite3_bind_double(statement, index, std::bit_cast<double>(cell.bits));
    else if (cell.tag == Cell::Tag::unsigned_integer && cell.bits > INT64_MAX)
        sqlite3_bind_blob(statement, index, large_number(cell.bits).data(), large_digits, SQLITE_TRANSIENT);
    else if (cell.is_number())
        sqlite3_bind_int64(statement, index, static_cast<int64_t>(cell.bits));
    else
        sqlite3_bind_text(statement, index, cell.bytes.data(), static_cast<int>(cell.bytes.size()),
                          SQLITE_STATIC);
}

}  // namespace furrow::query::sql
