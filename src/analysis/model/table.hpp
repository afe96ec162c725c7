#pragma once

#include <functional>
#include <memory>
#include <span>
#include <variant>

#include "analysis/model/distribution.hpp"
#include "analysis/model/processes.hpp"

// The result of an analysis, as rows with named and typed columns. The text, the JSON and the page render
// this and know nothing else of an analysis. A table copies no data: its columns read the analysis's own
// structures.
namespace furrow::analysis {

/// Says how a column is shown, and which alternative of Value it holds. A cell may also be std::monostate.
enum class Type : uint8_t {
    // Those up to `rate` are numbers.
    flag,        ///< bool
    number,      ///< uint64_t: an id, an index or an address
    count,       ///< uint64_t
    bytes,       ///< uint64_t
    duration,    ///< uint64_t, in nanoseconds
    time,        ///< int64_t, in nanoseconds since the epoch
    real,        ///< double
    rate,        ///< double, per second
    text,        ///< std::string
    frame,       ///< const Frame*, or null: a line of code
    function,    ///< const Frame*: a function's definition
    stack,       ///< Frames, innermost first
    process,     ///< const Process*
    thread,      ///< const Thread*, or null
    series,      ///< std::vector<uint64_t>, with a value for each of the TimeSteps
    histogram,   ///< const Distribution*
    fields,      ///< const FieldValues*
    record,      ///< Table, with one row or none
    list,        ///< Table, most important rows first
    whole_list,  ///< Table, whose rows make sense only together, so that --top does not cut it
};

/// Whether a column is in the JSON, whose keys are a promise to users. One that only serves a layout is not.
enum class Visibility : uint8_t { all, layouts };

/// Some fields of an event, by name.
using FieldValues = std::vector<std::pair<std::string, std::variant<int64_t, uint64_t, double, std::string>>>;

class Table;
using Value = std::variant<std::monostate, bool, uint64_t, int64_t, double, std::string,
                           const symbols::Frame*, symbols::Frames, const Process*, const Thread*,
                           std::vector<uint64_t>, const Distribution*, const FieldValues*, Table>;
struct Column;
using Columns = std::vector<Column>;

/// It lasts as long as the outermost table that it is in. Its methods throw std::out_of_range for an unknown
/// key.
class Row {
public:
    Row(const Columns& columns, const void* item) : columns_(&columns), item_(item) {}

    const Columns& columns() const { return *columns_; }
    const Column& column(std::string_view key) const;
    Value operator[](const Column& column) const;
    Value operator[](std::string_view key) const;

    template <typename Alternative>
    Alternative get(std::string_view key) const;
    uint64_t number(std::string_view key) const;
    std::string text(std::string_view key) const;
    const symbols::Frame* frame(std::string_view key) const;
    Table table(std::string_view key) const;

private:
    const Columns* columns_;
    const void* item_;
};

class Table {
public:
    const Column& column(std::string_view key) const;
    size_t size() const { return size_; }
    bool empty() const { return size_ == 0; }
    /// Of a column of counts, bytes or durations.
    uint64_t sum(std::string_view key) const;
    Row operator[](size_t index) const { return {*columns_, items_ + index * item_size_}; }

private:
    template <typename Item>
    friend class Schema;

    std::shared_ptr<const Columns> columns_;
    const char* items_ = nullptr;
    size_t item_size_ = 0;
    size_t size_ = 0;
};

struct Column {
    std::string_view key;
    Type type;
    Visibility visibility;
    std::function<Value(const void* item)> read;
};

template <typename Alternative>
Alternative Row::get(std::string_view key) const {
    return std::get<Alternative>((*this)[key]);
}

/// The columns of a table whose rows are `Item`s. Each `get` is a pointer to a member, or a function of an
/// item.
template <typename Item>
class Schema {
public:
    template <typename Get>
    Schema& add(std::string_view key, Type type, Get get, Visibility visibility = Visibility::all) {
        columns_->push_back({key, type, visibility, [get](const void* item) {
                                 return to_value(std::invoke(get, *static_cast<const Item*>(item)));
                             }});
        return *this;
    }

    template <typename Get>
    Schema& add_for_layouts(std::string_view key, Type type, Get get) {
        return add(key, type, get, Visibility::layouts);
    }

    /// A table within each row. `get` gives a span of `Part`s, or a reference to one or to a vector of them.
    template <typename Get, typename Part>
    Schema& nest(std::string_view key, Type type, Get get, const Schema<Part>& schema,
                 Visibility visibility = Visibility::all) {
        return add(
            key, type, [=](const Item& item) { return schema.table(std::invoke(get, item)); }, visibility);
    }

    /// Adds all the columns of a part of the item, to which `get` gives a reference.
    template <typename Get, typename Part>
    Schema& include(Get get, const Schema<Part>& schema) {
        for (const Column& column : schema.columns()) {
            columns_->emplace_back(column).read = [get, read = column.read](const void* item) {
                const Part& part = std::invoke(get, *static_cast<const Item*>(item));
                return read(&part);
            };
        }
        return *this;
    }

    const Columns& columns() const { return *columns_; }

    /// The items must outlast the table and stay where they are.
    Table table(std::span<const Item> items) const {
        Table table;
        table.columns_ = columns_;
        table.items_ = reinterpret_cast<const char*>(items.data());
        table.item_size_ = sizeof(Item);  // NOLINT(bugprone-sizeof-expression): an item may be a pointer
        table.size_ = items.size();
        return table;
    }
    Table table(const Item& item) const { return table({&item, 1}); }
    Table table(const std::optional<Item>& item) const {
        return item ? table(*item) : table(std::span<const Item>());
    }

private:
    template <typename Cell>
    static Value to_value(Cell cell) {
        if constexpr (std::is_same_v<Cell, uint32_t>)
            return uint64_t{cell};
        else if constexpr (requires { cell.has_value(); })
            return cell ? Value(std::move(*cell)) : Value();
        else
            return Value(std::move(cell));
    }

    std::shared_ptr<Columns> columns_ = std::make_shared<Columns>();
};

}  // namespace furrow::analysis
