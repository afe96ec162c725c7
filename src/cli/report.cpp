#include <algorithm>

#include "cli/commands.hpp"
#include "cli/html_options.hpp"
#include "cli/messages.hpp"
#include "cli/pair_options.hpp"
#include "cli/selection_options.hpp"
#include "cli/symbol_options.hpp"
#include "cli/trace_operands.hpp"
#include "report/printing.hpp"
#include "text/nearest.hpp"
#include "text/quantity.hpp"
#include "text/word_list.hpp"

namespace furrow::cli {
namespace {

/// Takes the kind of report off the front of the operands, if it is there.
std::optional<analysis::Subject> take_subject(std::vector<std::string>& operands) {
    if (operands.empty()) return std::nullopt;
    const auto& names = analysis::subject_names;
    if (const auto found = std::ranges::find(names, operands[0]); found != names.end()) {
        operands.erase(operands.begin());
        return analysis::Subject(found - names.begin());
    }
    std::error_code ignored;
    if (operands[0].find('/') == std::string::npos && !std::filesystem::exists(operands[0], ignored)) {
        throw UsageError(text::in_quotes(operands[0]) + " is neither a folder nor one of " +
                         text::word_list(names, "and") + text::suggestion(operands[0], names));
    }
    return std::nullopt;
}

}  // namespace

int run_report(Arguments arguments) {
    report::Request request;
    std::vector<std::string> operands;
    std::optional<std::string> top;
    std::optional<size_t> colour;
    SymbolOptions symbols;
    Words allocators;
    Words suppressions;
    PairOptions pairs;
    HtmlOptions html;
    SelectionOptions selection;
    Words groups;
    const std::string kinds = text::word_list(analysis::subject_names, "or");
    Options options("report", "Sum up a trace's " + kinds + "; by default, all that it has.",
                    "  furrow record --memory -- ./program && furrow report\n"
                    "  furrow report ranges --top 50 trace\n"
                    "  furrow report --by thread --begin +0s --end +1m trace\n"
                    "  furrow report ranges --pair shop:request,shop:reply,id --json trace");
    options.operands("[KIND] TRACE", operands, kinds + ". " + trace_operand_help, [&] {
        return operands.empty() ? Words(analysis::subject_names.begin(), analysis::subject_names.end())
                                : Words();
    });
    options.flag("--json", request.as_json, "Print JSON");
    options.value("-n,--top", "N", top, "Show this many rows of each table, or 'all'");
    options.choice("--color", "WHEN", colour, {"auto", "never", "always"}, "auto, never or always");
    selection.add_to(options, operands);
    options.repeated("--by", "FIELD", groups,
                     "Group ranges and events by this field or context, or by thread, process or host");
    html.add_to(options);
    pairs.add_to(options);
    add_allocator_option(options, allocators);
    options.repeated("--suppressions", "FILE", suppressions,
                     "Set aside the leaks that its lines match: leak:PATTERN, as for LeakSanitizer");
    symbols.add_to(options);
    options.parse(arguments);

    request.subject = take_subject(operands);
    for (const std::string& operand : operands) {
        std::error_code ignored;
        if (std::ranges::count(analysis::subject_names, operand) > 0 &&
            !std::filesystem::exists(operand, ignored))
            throw UsageError(text::in_quotes(operand) +
                             " is a kind of report; name one at most, before the traces");
    }
    if (top) request.max_rows = top == "all" ? SIZE_MAX : text::parse_count(*top, "--top");
    if (request.max_rows == 0U) throw UsageError("--top takes a number from 1 on, or 'all'");
    request.colour = report::Request::Colour(colour.value_or(0));
    request.page = html.page();
    if (request.page && !request.as_json && (top || colour))
        throw UsageError(std::string(top ? "--top" : "--color") + " does not apply to --html");
    if (request.page && request.as_json && !request.page->file)
        throw UsageError("--json and --html cannot both write to standard output");
    request.pass = {.search = symbols.search(),
                    .pairs = pairs.pairs(),
                    .selection = selection.selection(),
                    .groups = split_lists(groups)};
    if (!groups.empty() && request.subject && request.subject != analysis::Subject::ranges &&
        request.subject != analysis::Subject::events)
        throw UsageError("--by applies only to the reports of ranges and events");
    if (top)
        request.pass.slow_instances =
            std::clamp(*request.max_rows, request.pass.slow_instances, analysis::max_slow_instances);
    if (!allocators.empty() &&
        request.subject.value_or(analysis::Subject::memory) != analysis::Subject::memory)
        throw UsageError("--allocator applies only to the report of memory");
    if (!suppressions.empty() &&
        request.subject.value_or(analysis::Subject::memory) != analysis::Subject::memory)
        throw UsageError("--suppressions applies only to the report of memory");
    request.pass.suppressions = symbols::read_suppressions(suppressions);
    request.pass.search.allocators = std::move(allocators);
    request.paths = trace_paths(operands);
    return report::print_report(request, {print_warning, print_error}) ? 0 : 1;
}

}  // namespace furrow::cli
