#include "cli/commands.hpp"
#include "cli/messages.hpp"
#include "cli/pair_options.hpp"
#include "cli/selection_options.hpp"
#include "cli/symbol_options.hpp"
#include "cli/trace_operands.hpp"
#include "export/parquet.hpp"
#include "text/word_list.hpp"

namespace furrow::cli {

int run_export(Arguments arguments) {
    using Request = exports::ConversionRequest;
    Request request;
    std::vector<std::string> traces;
    std::optional<size_t> format, weight;
    SymbolOptions symbols;
    Words allocators;
    Words suppressions;
    PairOptions pairs;
    SelectionOptions selection;
    std::vector<std::string> formats = exports::format_names();
    formats.emplace_back("parquet");
    Options options(
        "export",
        "Convert a trace for Perfetto, chrome://tracing, pprof, a flame graph tool or a data frame.",
        "  furrow export --to perfetto -o shop.pftrace\n"
        "  furrow record --memory -- ./program\n"
        "  furrow export --to folded --weight leaked -o leaks.folded");
    options.operands("TRACE", traces, trace_operand_help);
    options.choice("--to", "FORMAT", format, Words(formats.begin(), formats.end()),
                   text::word_list(formats, "or"));
    options.value("-o,--output", "FILE", request.output,
                  "Write to this file, or for Parquet to this new folder; - is standard output");
    options.choice(
        "--weight", "WHAT", weight,
        {"auto", "time", "allocated", "allocations", "leaked", "lost", "cpu", "off-cpu"},
        "Of folded and pprof: time, allocated, allocations, leaked, lost, cpu or off-cpu; by default "
        "the first that the trace has");
    options.repeated("--allocator", "PATTERN", allocators,
                     "End folded stacks at the caller of such a function; * is any text");
    options.repeated("--suppressions", "FILE", suppressions,
                     "With --weight lost: leave out what its lines of leak:PATTERN match");
    selection.add_to(options, traces);
    pairs.add_to(options);
    symbols.add_to(options);
    options.parse(arguments);

    if (!format)
        throw UsageError("say which format to write with " + text::word_list(formats, "or", "--to "));
    request.format = formats[*format];
    if (!request.output) throw UsageError("say where to write with -o FILE, or -o - for standard output");
    if (request.output == "-") request.output.reset();
    if (weight && request.format != "folded" && request.format != "pprof")
        throw UsageError("--weight applies only to --to folded and --to pprof");
    if (!allocators.empty() && request.format != "folded")
        throw UsageError("--allocator applies only to --to folded");
    request.weight = Request::Weight(weight.value_or(0));
    request.pass = {.search = symbols.search(), .pairs = pairs.pairs(), .selection = selection.selection()};
    if (!suppressions.empty() && request.weight != Request::Weight::lost_bytes)
        throw UsageError("--suppressions applies only to --weight lost");
    request.pass.suppressions = symbols::read_suppressions(suppressions);
    request.pass.search.allocators = std::move(allocators);
    request.paths = trace_paths(traces);
    if (request.format == "parquet") exports::write_parquet(request, selection.typed());
    return exports::convert(request, {print_warning, print_error}) ? 0 : 1;
}

}  // namespace furrow::cli
