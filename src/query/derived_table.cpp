#include "query/derived_table.hpp"

namespace furrow::query {

Rows::Rows(const Table& table, const ScanRequest& request, RowSink& sink)
    : table_(table), request_(request), sink_(sink), cells_(table.columns.size()) {
    for (size_t cell = 0; cell < request.columns.size(); ++cell)
        cells_[request.columns[cell]].push_back(cell);
}

bool Rows::wants(std::initializer_list<std::string_view> names) const {
    return std::ranges::any_of(request_.columns, [&](size_t column) {
        return std::ranges::count(names, table_.columns[column].name) > 0;
    });
}

DerivedTable::DerivedTable(const Database& database, std::string own_name, std::string own_description,
                           std::initializer_list<std::vector<Column>> groups, Fill own_fill)
    : Table(std::move(own_name), {}), fill(std::move(own_fill)), database_(database) {
    description = std::move(own_description);
    for (const std::vector<Column>& group : groups) columns.insert(columns.end(), group.begin(), group.end());
}

void DerivedTable::scan(const ScanRequest& request, RowSink& sink) const {
    if (!may_have_rows)
        return database_.add_warning("the table '" + name +
                                     "' is empty, since the trace was recorded without the events for it");
    const std::unique_ptr<analysis::Pass> pass = database_.make_pass(sink);
    if (pass->span().begin > pass->span().end) return;
    Rows rows(*this, request, sink);
    fill(*pass, rows);
    for (std::string& line : pass->selection_warnings()) database_.add_warning(std::move(line));
    for (symbols::Problem& problem : pass->symbolizer().problems())
        database_.add_warning(std::move(problem.message));
}

std::vector<Column> span_columns() {
    return {{"begin_ns", Type::int64}, {"end_ns", Type::int64}, {"duration_ns", Type::int64}};
}

std::vector<Column> place_columns() { return {{"function"}, {"file"}, {"line", Type::uint32}, {"binary"}}; }

std::vector<Column> owner_columns(const Database& database) {
    return {{"pid", Type::uint64},
            {"tid", Type::uint64},
            {"thread"},
            {"host", Type::text, false, database.catalog().hosts().size() <= 1}};
}

void look_ahead_for_names(analysis::Pass& pass, const Rows& rows, analysis::Topics topics) {
    Bystander survey(topics);
    if (rows.wants({"function", "file", "line", "binary", "stack_id"})) pass.look_ahead(&survey);
}

std::optional<int64_t> id_of_stack(const analysis::Pass& pass, analysis::StackNumber stack) {
    if (stack == 0) return std::nullopt;
    uint64_t hash = 0;
    const auto mix = [&](uint64_t word) { hash = analysis::WordHash()(analysis::WordPair(hash + 1, word)); };
    for (const analysis::LocationId id : pass.stacks()[stack]) {
        const symbols::Location& location = pass.location(id);
        mix(location.module != nullptr ? location.offset : location.address);
        if (location.module == nullptr) continue;
        for (const std::string* text :
             {&location.module->path, &location.module->build_id, &location.module->function})
            mix(std::hash<std::string>()(*text));
    }
    // It stays exact where numbers are doubles, as in JavaScript, or in pandas beside a null.
    return static_cast<int64_t>(hash >> 11U);
}

}  // namespace furrow::query
