#include <charconv>

#include "cli/commands.hpp"
#include "cli/messages.hpp"
#include "cli/pair_options.hpp"
#include "cli/selection_options.hpp"
#include "cli/symbol_options.hpp"
#include "diff/comparing.hpp"
#include "text/quantity.hpp"

namespace furrow::cli {
namespace {

constexpr int above_limit = 3;

/// As a share.
double parse_percent(std::string_view word) {
    std::string_view rest = word.substr(std::min(word.find_first_not_of(" +"), word.size()));
    double percent = -1;
    rest.remove_prefix(
        static_cast<size_t>(std::from_chars(rest.begin(), rest.end(), percent).ptr - rest.begin()));
    rest.remove_prefix(std::min(rest.find_first_not_of(' '), rest.size()));
    if (!(percent >= 0 && percent < 1e15) || (!rest.empty() && rest != "%"))
        throw UsageError("--fail-above takes a percentage from 0 on, such as 20% or 2.5%, not " +
                         text::in_quotes(word));
    return percent / 100;
}

}  // namespace

int run_diff(Arguments arguments) {
    diff::Request request;
    Words traces, groups, allocators;
    std::optional<std::string> limit, top;
    std::optional<size_t> colour;
    SelectionOptions selection;
    PairOptions pairs;
    SymbolOptions symbols;
    Options options("diff",
                    "Show what has changed in ranges, functions, CPU time, the heap and locks, beyond noise.",
                    "  furrow pack -o before.furrow trace\n"
                    "  furrow diff --fail-above 20% before.furrow trace");
    options.operands("BEFORE AFTER", traces, "Two traces, each a folder or packed");
    options.value("--fail-above", "PERCENT", limit, "Exit with 3 if a figure has grown by more than this");
    options.flag("--json", request.as_json, "Print JSON");
    options.value("--html", "FILE", request.page, "Also write a page, with differential flame graphs");
    options.value("-n,--top", "N", top, "Show this many changes of each report, or 'all'");
    options.choice("--color", "WHEN", colour, {"auto", "never", "always"}, "auto, never or always");
    selection.add_to(options, traces);
    options.repeated("--by", "FIELD", groups, "Compare ranges for each value of this field");
    pairs.add_to(options);
    add_allocator_option(options, allocators);
    symbols.add_to(options);
    options.exclude("--json", {"--top"});
    options.parse(arguments);

    if (traces.size() != 2) throw UsageError("name two traces: the one before, and the one after");
    request.before = traces[0];
    request.after = traces[1];
    if (limit) request.limit = parse_percent(*limit);
    if (top) request.max_rows = top == "all" ? SIZE_MAX : text::parse_count(*top, "--top");
    if (request.max_rows == 0U) throw UsageError("--top takes a number from 1 on, or 'all'");
    if (request.as_json && request.page == "-")
        throw UsageError("--json and --html cannot both write to standard output");
    request.colour = io::Colour(colour.value_or(0));
    request.pass = {.search = symbols.search(),
                    .pairs = pairs.pairs(),
                    .selection = selection.selection(),
                    .groups = split_lists(groups)};
    request.pass.search.allocators = std::move(allocators);
    const diff::Outcome outcome = diff::print_changes(request, {print_warning, print_error});
    return outcome.is_damaged ? 1 : outcome.exceeds_limit ? above_limit : 0;
}

}  // namespace furrow::cli
