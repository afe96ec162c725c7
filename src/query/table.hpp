#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "ctf/reader/trace.hpp"
#include "query/row.hpp"

namespace furrow::query {

enum class Type : uint8_t {
    boolean,
    uint8,
    uint16,
    uint32,
    uint64,
    int8,
    int16,
    int32,
    int64,
    /// Of a field that is signed in one class and has 64 unsigned bits in another.
    wide_integer,
    float32,
    float64,
    text,
    blob,
};

inline constexpr const char* type_names[] = {"bool",    "uint8",   "uint16", "uint32", "uint64",
                                             "int8",    "int16",   "int32",  "int64",  "integer",
                                             "float32", "float64", "text",   "blob"};

struct Column {
    std::string name;
    Type type = Type::text;
    /// Whether each cell is a list of numbers of that type.
    bool is_list = false;
    /// It is there for whoever names it, but is not one of "all columns".
    bool is_hidden = false;
    /// Whether some classes have integers there, and others reals or texts. SQL gets each as it is.
    bool is_mixed = false;
};

struct ScanRequest {
    /// Indexes of the table's columns, in the order of the rows' cells.
    std::vector<size_t> columns = {};
    std::vector<Comparison> comparisons = {};
    /// SQL has neither lists nor single precision. It gets JSON for a list, hexadecimal digits for a blob,
    /// and for a float the double with the same shortest digits.
    bool is_for_sql = false;
};

/// Where a scan puts its rows. Both methods may throw to end the scan.
class RowSink {
public:
    virtual ~RowSink() = default;

    io::ByteBuffer rows;

    /// Call it after a few rows have been added.
    void pass_on_if_full() {
        constexpr size_t capacity = 256 << 10;
        if (rows.size() >= capacity) pass_on();
    }
    /// Call it now and then, with a part of Catalog::bytes().
    virtual void note_progress(uint64_t bytes) = 0;

protected:
    virtual void pass_on() = 0;
};

/// Several scans of it may run at once.
class Table {
public:
    Table(std::string own_name, std::vector<Column> own_columns)
        : name(std::move(own_name)), columns(std::move(own_columns)) {}
    virtual ~Table() = default;

    /// Calls `sink` on one thread at a time.
    virtual void scan(const ScanRequest& request, RowSink& sink) const = 0;

    /// Throws a UsageError with the nearest name if there is none.
    size_t find_column(std::string_view wanted) const;

    std::string name;
    std::vector<Column> columns;
    /// What a row is, for a listing.
    std::string description;
    /// Whether each row is one event, so that a scan of some time reads only that.
    bool is_of_events = false;
    /// False if the trace has nothing from which its rows would be made.
    bool may_have_rows = true;
    /// Whether its rows are few, however long the trace is.
    bool is_small = false;
};

using Tables = std::vector<std::unique_ptr<Table>>;

}  // namespace furrow::query
