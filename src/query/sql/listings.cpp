#include "query/sql/listings.hpp"

#include "query/derived_table.hpp"

namespace furrow::query::sql {
namespace {

class Listing final : public Table {
public:
    using Describe = void (*)(const Table&, Rows&);

    Listing(const Database& database, std::string own_name, std::vector<Column> own_columns,
            Describe describe)
        : Table(std::move(own_name), std::move(own_columns)), database_(database), describe_(describe) {
        is_small = true;
    }

    void scan(const ScanRequest& request, RowSink& sink) const override {
        Rows rows(*this, request, sink);
        for (const auto& table : database_.tables()) {
            if (table->may_have_rows) describe_(*table, rows);
        }
    }

private:
    const Database& database_;
    Describe describe_;
};

void describe_table(const Table& table, Rows& rows) {
    std::string names;
    for (const Column& column : table.columns) {
        if (!column.is_hidden) names += (names.empty() ? "" : ", ") + column.name;
    }
    rows.begin() << table.name << table.description << names;
    rows.end();
}

void describe_columns(const Table& table, Rows& rows) {
    for (const Column& column : table.columns) {
        rows.begin() << table.name << column.name
                     << type_names[static_cast<size_t>(column.type)] + std::string(column.is_list ? "[]" : "")
                     << column.is_hidden;
        rows.end();
    }
}

}  // namespace

Tables make_listings(const Database& database) {
    Tables tables;
    tables.push_back(std::make_unique<Listing>(
        database, "tables", std::vector<Column>{{"name"}, {"each_row"}, {"columns"}}, describe_table));
    tables.push_back(std::make_unique<Listing>(
        database, "columns",
        std::vector<Column>{{"table_name"}, {"name"}, {"type"}, {"is_hidden", Type::boolean}},
        describe_columns));
    return tables;
}

}  // namespace furrow::query::sql
