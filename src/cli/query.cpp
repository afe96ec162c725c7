#include "cli/commands.hpp"
#include "cli/messages.hpp"
#include "cli/pair_options.hpp"
#include "cli/selection_options.hpp"
#include "cli/symbol_options.hpp"
#include "cli/trace_operands.hpp"
#include "os/file.hpp"
#include "query/sql/querying.hpp"

#include <iostream>
#include <sstream>

namespace furrow::cli {
namespace {

std::string read_standard_input() {
    std::ostringstream text;
    text << std::cin.rdbuf();
    if (text.view().find('\0') != std::string_view::npos)
        throw UsageError("the SQL on standard input has a null byte; save it as UTF-8");
    return text.str();
}

}  // namespace

int run_query(Arguments arguments) {
    using query::sql::QueryRequest;
    QueryRequest request;
    Words operands;
    std::optional<size_t> format;
    bool lists_tables = false;
    SelectionOptions selection;
    PairOptions pairs;
    Words allocators;
    SymbolOptions symbols;
    Options options(
        "query", "Answer a question about a trace in SQLite's SQL.",
        "  furrow query --tables\n"
        "  furrow query 'select name, count(*), percentile(duration_ns, 99) from ranges group by name'\n"
        "  furrow query --format csv 'select * from \"shop:order\" where total > 100' trace");
    options.operands("SQL [TRACE]", operands,
                     std::string("The statements, or - for those on standard input. ") + trace_operand_help);
    options.flag("--tables", lists_tables, "List the tables and their columns, in place of SQL");
    options.choice("--format", "FORMAT", format, {"text", "jsonl", "csv"},
                   "text (the default), jsonl or csv");
    options.value("-o,--output", "FILE", request.output, "Write to this file");
    selection.add_to(options, operands);
    pairs.add_to(options);
    add_allocator_option(options, allocators);
    symbols.add_to(options);
    options.parse(arguments);

    if (lists_tables) operands.insert(operands.begin(), "select name, columns from tables");
    if (std::error_code ignored;
        operands.empty() || (operands[0] != "-" && std::filesystem::exists(operands[0], ignored)))
        throw UsageError("give the SQL first, and then the trace; --tables lists what there is to ask");
    request.text = operands[0] == "-" ? read_standard_input() : operands[0];
    request.format = QueryRequest::Format(format.value_or(0));
    if (request.output == "-") request.output.reset();
    request.pass = {.search = symbols.search(), .pairs = pairs.pairs(), .selection = selection.selection()};
    request.pass.search.allocators = std::move(allocators);
    request.paths = trace_paths({operands.begin() + 1, operands.end()});
    return query::sql::run_query(request, {print_warning, print_error}) ? 0 : 1;
}

}  // namespace furrow::cli
