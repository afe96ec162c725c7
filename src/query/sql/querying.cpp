#include "query/sql/querying.hpp"

#include <strings.h>

#include "ctf/reader/input_guard.hpp"
#include "os/error.hpp"
#include "query/sql/functions.hpp"
#include "query/sql/listings.hpp"
#include "query/sql/result_printer.hpp"
#include "query/sql/rewriting.hpp"
#include "query/sql/virtual_tables.hpp"
#include "text/nearest.hpp"
#include "text/printable.hpp"

namespace furrow::query::sql {
namespace {

std::optional<Type> type_of(const Database& database, std::string_view name) {
    std::set<Type> types;
    for (const auto& table : database.tables()) {
        for (const Column& column : table->columns) {
            if (column.name.size() == name.size() &&
                strncasecmp(column.name.data(), name.data(), name.size()) == 0)
                types.insert(column.type);
        }
    }
    const bool has_unsigned = types.contains(Type::uint64) || types.contains(Type::wide_integer);
    const bool has_reals = types.contains(Type::float32) || types.contains(Type::float64);
    return has_unsigned == has_reals ? std::nullopt : std::optional(has_reals ? Type::float64 : Type::uint64);
}

class Session {
public:
    Session(const Database& database, io::Progress& progress)
        : database_(database),
          progress_(progress),
          tables_([&progress](uint64_t bytes) { progress.update(bytes); }) {
        // Or a misspelt name in double quotes would pass for a text.
        for (const int option : {SQLITE_DBCONFIG_DQS_DML, SQLITE_DBCONFIG_DQS_DDL})
            sqlite3_db_config(connection_.get(), option, 0, nullptr);
        add_functions(connection_.get());
        for (const Tables* list : {&database.tables(), &listings_}) {
            for (const auto& table : *list) tables_.add(connection_.get(), *table);
        }
    }

    void run(const std::string& text, Format format, io::Output& output) {
        text_ = text;
        try {
            bool has_statement = false;
            for (const char* rest = text.c_str(); *rest != '\0' && output.is_open();) {
                sqlite3_stmt* prepared = nullptr;
                check(connection_.get(), sqlite3_prepare_v2(connection_.get(), rest, -1, &prepared, &rest));
                if (const Statement statement{prepared}) {
                    has_statement = true;
                    print(prepared, format, output);
                }
            }
            if (!has_statement) throw UsageError("there is no statement");
        } catch (const Error& error) {
            if (tables_.failure) std::rethrow_exception(tables_.failure);
            throw Error(explain(error.what()), error.code());
        }
    }

private:
    void print(sqlite3_stmt* statement, Format format, io::Output& output) {
        ResultPrinter printer(statement, format, output);
        const bool is_terminal = output.is_terminal();
        while (output.is_open() && step(statement)) {
            if (is_terminal) progress_.erase();
            printer.add_row();
        }
        progress_.erase();
        printer.finish();
        for (const std::string& name : std::exchange(tables_.large_columns, {})) {
            if (uses_as_it_is(sqlite3_sql(statement), name) && computes_with_operators(statement))
                database_.add_warning("the column " + text::in_quotes(name) +
                                      " has values from 2^63 on, for which SQLite's operators and casts are "
                                      "not exact; compute with signed(" +
                                      text::printable(name) + "), and turn the result back with unsigned()");
        }
    }

    /// By the statement's program.
    bool computes_with_operators(sqlite3_stmt* statement) const {
        const std::string_view text = sqlite3_sql(statement);
        const std::set<std::string_view> operators{"Add",       "Subtract",   "Multiply", "Divide",
                                                   "Remainder", "BitAnd",     "BitOr",    "BitNot",
                                                   "ShiftLeft", "ShiftRight", "Cast",     "Concat"};
        const Statement program = prepare(connection_.get(), "explain " + std::string(text));
        while (step(program.get())) {
            if (operators.contains(reinterpret_cast<const char*>(sqlite3_column_text(program.get(), 1))))
                return true;
        }
        return false;
    }

    /// Adds the nearest name to SQLite's message.
    std::string explain(const std::string& message) const {
        const size_t colon = message.find(": ");
        const std::string problem = message.substr(0, colon),
                          name = colon == std::string::npos ? "" : message.substr(colon + 2);
        if (problem == "no such table") {
            const std::string hint = text::suggestion(name, database_.table_names());
            return "there is no table " + text::in_quotes(name) +
                   (hint.empty() ? "; 'furrow query --tables' lists them" : hint);
        }
        if (problem == "no such function") {
            std::vector<std::string> names;
            for (const Statement all =
                     prepare(connection_.get(), "select distinct name from pragma_function_list");
                 step(all.get());)
                names.emplace_back(reinterpret_cast<const char*>(sqlite3_column_text(all.get(), 0)));
            return "there is no function " + text::in_quotes(name) + text::suggestion(name, names);
        }
        if (problem != "no such column") return "in the query: " + message;
        std::vector<std::string> names;
        std::string all;
        for (const Table* table : tables_.named) {
            for (const Column& column : table->columns) {
                names.push_back(column.name);
                if (!column.is_hidden) all += (all.empty() ? "; there are " : ", ") + column.name;
            }
        }
        if (std::ranges::count(names, name) > 0 && name.find('.') != std::string::npos)
            return "the column " + text::in_quotes(name) + " needs double quotes, since it has a dot";
        if (text_.find('"' + name + '"') != std::string::npos && !text::nearest(name, names))
            all = "; a text goes in single quotes" + all;
        const std::string hint = text::suggestion(name.substr(name.find('.') + 1), names);
        constexpr size_t longest_list = 400;
        return "there is no column " + text::in_quotes(name) +
               (hint.empty() && all.size() <= longest_list ? all : hint);
    }

    const Database& database_;
    io::Progress& progress_;
    std::string text_;
    const Tables listings_ = make_listings(database_);
    VirtualTables tables_;
    /// Last, so that it is closed first.
    Connection connection_ = open_connection();
};

}  // namespace

bool run_query(const QueryRequest& request, ctf::Messages messages) {
    const Database database(request.paths, request.pass);
    const auto report_damage = [&] {
        const std::vector<std::string> damage = database.damage();
        for (const std::string& line : damage) messages.error(line);
        return !damage.empty();
    };
    if (database.catalog().traces().empty()) return !report_damage();
    try {
        ctf::refuse_to_overwrite(database.catalog(), "--output", request.output);
        io::Output output(request.output);
        io::Progress progress;
        progress.start(database.catalog().bytes());
        Session(database, progress)
            .run(rewrite(request.text, [&](std::string_view name) { return type_of(database, name); }),
                 request.format, output);
        output.finish();
    } catch (...) {
        // The damage may be the reason.
        report_damage();
        throw;
    }
    for (const std::string& line : database.warnings()) messages.warning(line);
    return !report_damage();
}

}  // namespace furrow::query::sql
