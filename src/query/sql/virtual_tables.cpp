#include "query/sql/virtual_tables.hpp"

#include <strings.h>

#include "query/sql/row_store.hpp"

namespace furrow::query::sql {
namespace {

using Operator = Comparison::Operator;

/// A copy with an index costs more than this many scans, so only a table that is scanned more often gets one.
constexpr unsigned max_scans = 3;

/// One way in which a statement reads a table.
struct Plan {
    /// Its comparisons lack their values.
    ScanRequest request;
    /// By column: its cell in a row.
    std::vector<size_t> cells;
    unsigned scans = 0;
    std::unique_ptr<RowStore> store = {};
};

struct VirtualTable : sqlite3_vtab {
    explicit VirtualTable(const VirtualTables::Entry& entry)
        : sqlite3_vtab{}, owner(entry.owner), table(entry.table) {}

    /// SQLite's callbacks throw nothing.
    template <typename Work>
    [[gnu::always_inline]] int attempt(const Work& work) noexcept {
        try {
            work();
            return SQLITE_OK;
        } catch (...) {
            owner.failure = std::current_exception();
            return SQLITE_ERROR;
        }
    }

    VirtualTables& owner;
    const Table& table;
    std::deque<Plan> plans;
};

std::optional<Operator> operator_of(unsigned char operation) {
    switch (operation) {
        case SQLITE_INDEX_CONSTRAINT_EQ: return Operator::equal;
        case SQLITE_INDEX_CONSTRAINT_NE: return Operator::unequal;
        case SQLITE_INDEX_CONSTRAINT_LT: return Operator::less;
        case SQLITE_INDEX_CONSTRAINT_LE: return Operator::less_or_equal;
        case SQLITE_INDEX_CONSTRAINT_GT: return Operator::greater;
        case SQLITE_INDEX_CONSTRAINT_GE: return Operator::greater_or_equal;
        default: return std::nullopt;
    }
}

enum class Operand : uint8_t { variable, constant, integer, list };

Operand operand_of([[maybe_unused]] sqlite3_index_info* info, [[maybe_unused]] int constraint) {
#if SQLITE_VERSION_NUMBER >= 3'038'000
    if (sqlite3_vtab_in(info, constraint, -1) != 0) return Operand::list;
    if (sqlite3_value* value = nullptr; sqlite3_vtab_rhs_value(info, constraint, &value) == SQLITE_OK)
        return sqlite3_value_type(value) == SQLITE_INTEGER ? Operand::integer : Operand::constant;
#endif
    return Operand::variable;
}

/// A comparison with a constant saves rows, but only one with another table's column can use an index.
void choose_plan(VirtualTable& own, sqlite3_index_info* info) {
    const Table& table = own.table;
    Plan plan{{.is_for_sql = true}, std::vector<size_t>(table.columns.size())};
    for (size_t column = 0; column < table.columns.size(); ++column) {
        if ((info->colUsed >> std::min<size_t>(column, 63) & 1U) == 0) continue;
        plan.cells[column] = plan.request.columns.size();
        plan.request.columns.push_back(column);
    }
    double rows = table.is_small ? 1e3 : 1e7;
    double cost = rows;
    for (int index = 0; index < info->nConstraint; ++index) {
        const auto& constraint = info->aConstraint[index];
        const std::optional<Operator> operation = operator_of(constraint.op);
        const Operand operand = operand_of(info, index);
        if (constraint.usable == 0 || constraint.iColumn < 0 || !operation || operand == Operand::list ||
            strcasecmp(sqlite3_vtab_collation(info, index), "binary") != 0)
            continue;
        // SQLite does not say by which collation it tells unequal texts.
        const auto column = static_cast<size_t>(constraint.iColumn);
        if (operation == Operator::unequal && table.columns[column].type >= Type::text) continue;
        plan.request.comparisons.push_back({plan.cells[column], *operation});
        info->aConstraintUsage[index].argvIndex = static_cast<int>(plan.request.comparisons.size());
        // Between integers the scan's test is exact, and SQLite need not repeat it.
        const Column& compared = table.columns[column];
        info->aConstraintUsage[index].omit =
            operand == Operand::integer && compared.type <= Type::wide_integer && !compared.is_list ? 1 : 0;
        const double share = operation == Operator::equal ? 0.01 : operation == Operator::unequal ? 1 : 0.05;
        rows *= operand == Operand::variable ? share : std::max(share, 0.2);
        if (operand == Operand::variable) cost *= share;
    }
    info->estimatedRows = static_cast<sqlite3_int64>(rows) + 1;
    info->estimatedCost = cost + 1;
    info->idxNum = static_cast<int>(own.plans.size());
    own.plans.push_back(std::move(plan));
}

/// The comparisons that a scan can make with these values.
std::vector<Comparison> with_values(const std::vector<Comparison>& tests, sqlite3_value** values) {
    std::vector<Comparison> comparisons;
    for (Comparison test : tests) {
        sqlite3_value* const value = *values++;
        if (const std::optional<WideInteger> number = integer_of(value); number && *number <= UINT64_MAX)
            test.number = *number < 0 ? Cell::of(static_cast<int64_t>(*number))
                                      : Cell::of(static_cast<uint64_t>(*number));
        else if (sqlite3_value_type(value) == SQLITE_FLOAT)
            test.number = Cell::of(sqlite3_value_double(value));
        else if (sqlite3_value_type(value) == SQLITE_TEXT)
            test.text = {reinterpret_cast<const char*>(sqlite3_value_text(value)),
                         static_cast<size_t>(sqlite3_value_bytes(value))};
        else
            continue;
        comparisons.push_back(std::move(test));
    }
    return comparisons;
}

class Cursor : public sqlite3_vtab_cursor {
public:
    static Cursor& of(sqlite3_vtab_cursor* cursor) { return *static_cast<Cursor*>(cursor); }
    VirtualTable& own() const { return *static_cast<VirtualTable*>(pVtab); }

    void start(Plan& plan, sqlite3_value** values) {
        const VirtualTable& table = own();
        stream_.reset();
        if (std::exchange(plan_, &plan) != &plan) search_.reset();
        ScanRequest request = plan.request;
        if (plan.scans < max_scans) {
            ++plan.scans;
            request.comparisons = with_values(request.comparisons, values);
            stream_ = std::make_unique<RowStream>(table.table, std::move(request), table.owner.show_progress);
            return advance();
        }
        if (!plan.store) {
            request.comparisons.clear();
            RowStream all(table.table, request, table.owner.show_progress);
            plan.store =
                std::make_unique<RowStore>(table.table, request.columns, plan.request.comparisons, all);
        }
        if (!search_) search_ = plan.store->make_search();
        sqlite3_reset(search_.get());
        for (size_t index = 0; index < plan.request.comparisons.size(); ++index)
            sqlite3_bind_value(search_.get(), static_cast<int>(index + 1), values[index]);
        advance();
    }

    [[gnu::always_inline]] void advance() {
        has_row_ = stream_ ? static_cast<bool>(row_ = stream_->next()) : step(search_.get());
    }
    bool has_row() const { return has_row_; }

    [[gnu::always_inline]] void give(sqlite3_context* context, size_t column) const {
        const size_t index = plan_->cells[column];
        if (!stream_) {
            sqlite3_value* const value = sqlite3_column_value(search_.get(), static_cast<int>(index));
            if (sqlite3_value_type(value) == SQLITE_BLOB) note_large(column);
            return sqlite3_result_value(context, value);
        }
        const Cell cell = row_[index];
        if (cell.bits > INT64_MAX && cell.tag == Cell::Tag::unsigned_integer) [[unlikely]]
            note_large(column);
        set_result(context, cell);
    }

    sqlite3_int64 id() const {
        return stream_ ? static_cast<sqlite3_int64>(row_.id())
                       : sqlite3_column_int64(search_.get(), static_cast<int>(plan_->request.columns.size()));
    }

private:
    void note_large(size_t column) const {
        own().owner.large_columns.insert(own().table.columns[column].name);
    }

    Plan* plan_ = nullptr;
    /// Null while it reads the plan's store.
    std::unique_ptr<RowStream> stream_;
    RowView row_;
    Statement search_;
    bool has_row_ = false;
};

int connect(sqlite3* connection, void* entry, int /*count*/, const char* const* /*words*/,
            sqlite3_vtab** result, char** /*error*/) {
    auto own = std::make_unique<VirtualTable>(*static_cast<const VirtualTables::Entry*>(entry));
    const int outcome = own->attempt([&] {
        std::string definitions;
        for (const Column& column : own->table.columns)
            definitions += ", " + quoted_name(column.name) + " " + declared_type(column) +
                           (column.is_hidden ? " hidden" : "");
        check(connection,
              sqlite3_declare_vtab(connection, ("create table rows(" + definitions.substr(2) + ")").c_str()));
        own->owner.named.insert(&own->table);
    });
    if (outcome == SQLITE_OK) *result = own.release();
    return outcome;
}

/// Without xCreate, each table exists under its module's name.
sqlite3_module make_module() {
    sqlite3_module module{};
    module.xConnect = connect;
    module.xDisconnect = [](sqlite3_vtab* table) {
        delete static_cast<VirtualTable*>(table);
        return SQLITE_OK;
    };
    module.xBestIndex = [](sqlite3_vtab* table, sqlite3_index_info* info) {
        auto& own = *static_cast<VirtualTable*>(table);
        return own.attempt([&] { choose_plan(own, info); });
    };
    module.xOpen = [](sqlite3_vtab* table, sqlite3_vtab_cursor** cursor) {
        return static_cast<VirtualTable*>(table)->attempt([&] { *cursor = new Cursor(); });
    };
    module.xClose = [](sqlite3_vtab_cursor* cursor) {
        delete &Cursor::of(cursor);
        return SQLITE_OK;
    };
    module.xFilter = [](sqlite3_vtab_cursor* cursor, int plan, const char*, int, sqlite3_value** values) {
        VirtualTable& own = Cursor::of(cursor).own();
        return own.attempt([&] { Cursor::of(cursor).start(own.plans[static_cast<size_t>(plan)], values); });
    };
    module.xNext = [](sqlite3_vtab_cursor* cursor) {
        return Cursor::of(cursor).own().attempt([&] { Cursor::of(cursor).advance(); });
    };
    module.xEof = [](sqlite3_vtab_cursor* cursor) { return Cursor::of(cursor).has_row() ? 0 : 1; };
    module.xColumn = [](sqlite3_vtab_cursor* cursor, sqlite3_context* context, int column) {
        return Cursor::of(cursor).own().attempt(
            [&] { Cursor::of(cursor).give(context, static_cast<size_t>(column)); });
    };
    module.xRowid = [](sqlite3_vtab_cursor* cursor, sqlite3_int64* id) {
        *id = Cursor::of(cursor).id();
        return SQLITE_OK;
    };
    return module;
}

}  // namespace

void VirtualTables::add(sqlite3* connection, const Table& table) {
    static const sqlite3_module module = make_module();
    check(connection, sqlite3_create_module(connection, table.name.c_str(), &module,
                                            &entries_.emplace_back(Entry{*this, table})));
}

}  // namespace furrow::query::sql
