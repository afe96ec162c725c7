#include <algorithm>

#include "cli/commands.hpp"
#include "cli/messages.hpp"
#include "cli/selection_options.hpp"
#include "cli/symbol_options.hpp"
#include "cli/trace_operands.hpp"
#include "os/error.hpp"
#include "session/files/session_folder.hpp"
#include "session/files/store.hpp"
#include "text/printable.hpp"
#include "text/quantity.hpp"
#include "view/calls/call_listing.hpp"
#include "view/listing.hpp"

namespace furrow::cli {
namespace {

using view::ListingRequest;
using Clock = view::TextStyle::Clock;
using Word = std::optional<std::string>;

/// Adds the time in `word` to `shift`. A number alone counts `unit` nanoseconds each.
void add_shift(int64_t& shift, const Word& word, std::string_view option, uint64_t unit) {
    if (!word) return;
    const bool is_negative = word->starts_with('-');
    const std::optional<uint64_t> size = text::read_nanoseconds(word->substr(is_negative ? 1 : 0), unit);
    if (!size || (is_negative ? __builtin_sub_overflow(shift, *size, &shift)
                              : __builtin_add_overflow(shift, *size, &shift))) {
        throw UsageError(std::string(option) + " takes a time within 292 years, such as -5 or 1.5s, not " +
                         text::in_quotes(*word));
    }
}

/// Whether a session would put the trace of a process that starts now under one of `folders`.
bool is_output_of_a_session(const std::vector<std::filesystem::path>& folders) {
    const auto holds = [](const std::filesystem::path& folder, const std::filesystem::path& inner) {
        std::error_code error;
        const std::filesystem::path outer = canonical(folder, error);
        const std::filesystem::path rest = weakly_canonical(inner, error).lexically_relative(outer);
        return !rest.empty() && *rest.begin() != "..";
    };
    try {
        return std::ranges::any_of(session::list_sessions(), [&](const session::SessionEntry& entry) {
            try {
                const std::filesystem::path output =
                    session::read_settings(os::Directory(entry.path())).output;
                return !output.empty() && std::ranges::any_of(folders, [&](const auto& folder) {
                    return holds(folder, output / "ust" / "pid");
                });
            } catch (const Error&) {
                return false;  // It is being destroyed.
            }
        });
    } catch (const Error&) {
        return false;  // Reading needs no run directory.
    }
}

struct TimeOptions {
    Word offset_seconds, offset_nanoseconds;
    bool correlates = false;

    void declare(Options& options) {
        options.value("--clock-offset", "SECONDS", offset_seconds, "Add this to every time");
        options.value("--clock-offset-ns", "NS", offset_nanoseconds, "The same, in nanoseconds");
        options.flag("--clock-force-correlate", correlates,
                     "Merge traces whose clocks are unrelated, as is always done");
    }

    void apply(ListingRequest& request) const {
        add_shift(request.catalog.clock_shift, offset_seconds, "--clock-offset", 1'000'000'000);
        add_shift(request.catalog.clock_shift, offset_nanoseconds, "--clock-offset-ns", 1);
    }
};

struct TextOptions {
    bool cycles = false;
    bool date = false;
    bool seconds = false;
    bool no_delta = false;
    std::optional<size_t> colour;
    std::vector<std::string> fields, names;

    void declare(Options& options) {
        options.flag("--clock-cycles", cycles, "Print times in the clock's cycles");
        options.flag("--clock-date", date, "Print dates too");
        options.flag("--clock-seconds", seconds, "Print times in seconds since the epoch");
        options.flag("--no-delta", no_delta, "Leave out the time since the event before");
        options.choice("--color", "WHEN", colour, {"auto", "never", "always"}, "auto, never or always");
        options.repeated("-f,--fields", "LIST", fields,
                         "Print these: all, trace, trace:hostname, trace:domain, trace:procname, trace:vpid, "
                         "loglevel, emf");
        options.repeated("-n,--names", "LIST", names,
                         "Print the names of these: all, none, header, scope, context, payload");
    }

    void apply(ListingRequest& request) const {
        request.colour = ListingRequest::Colour(colour.value_or(0));
        request.style.clock = cycles    ? Clock::cycles
                              : seconds ? Clock::seconds
                              : date    ? Clock::date
                                        : Clock::time_of_day;
        request.style.shows_delta = !no_delta;
        // Babeltrace 2 takes "callsite" and prints nothing for it.
        std::vector<std::string> shown = split_lists(fields);
        std::replace(shown.begin(), shown.end(), std::string("callsite"), std::string("none"));
        request.style.fields = view::parse_fields(shown);
        request.style.names = view::parse_names(split_lists(names));
        // The other formats have no delta, no colour and no time of day, so asking for that is harmless.
        const char* text_only = cycles                                             ? "--clock-cycles"
                                : date                                             ? "--clock-date"
                                : !fields.empty()                                  ? "--fields"
                                : !names.empty()                                   ? "--names"
                                : request.colour == ListingRequest::Colour::always ? "--color=always"
                                                                                   : nullptr;
        if (text_only != nullptr && request.format != ListingRequest::Format::text)
            throw UsageError(std::string(text_only) + " applies only to --format=text");
    }
};

struct CallOptions {
    bool is_used = false;
    Word min_duration;
    std::optional<uint64_t> max_depth;
    std::vector<std::string> under, except;

    /// After all other options, since it excludes some.
    void declare(Options& options) {
        options.flag("--calls", is_used, "Print function calls, indented and with their durations");
        options.value("--min-duration", "TIME", min_duration, "With --calls: only those that last this long");
        options.number(
            "--max-depth", "N", max_depth,
            [](std::string_view word, std::string_view option) { return text::parse_count(word, option); },
            "With --calls: only N levels, counted from the function of --under if there is one");
        options.repeated("--under", "PATTERN", under,
                         "With --calls: only such functions and what they call; * is any text");
        options.repeated("--except", "PATTERN", except,
                         "With --calls: not such functions, nor what they call");
        options.exclude("--calls",
                        {"--follow", "--clock-offset", "--clock-offset-ns", "--clock-cycles", "--clock-date",
                         "--clock-seconds", "--fields", "--names", "--debug-info", "--debug-info-full-path"});
    }

    view::CallLimits limits() const {
        const char* const given = min_duration      ? "--min-duration"
                                  : max_depth       ? "--max-depth"
                                  : !under.empty()  ? "--under"
                                  : !except.empty() ? "--except"
                                                    : nullptr;
        if (given != nullptr && !is_used) throw UsageError(std::string(given) + " applies only to --calls");
        if (max_depth == 0) throw UsageError("--max-depth takes a number from 1 on");
        const std::optional<uint64_t> nanoseconds = text::read_nanoseconds(min_duration.value_or("0"), 1000);
        if (!nanoseconds)
            throw UsageError("--min-duration takes a time such as 50us or 1.5ms, not " +
                             text::in_quotes(min_duration.value_or("")));
        return {*nanoseconds, max_depth.value_or(UINT64_MAX), under, except};
    }
};

}  // namespace

int run_view(Arguments arguments) {
    ListingRequest request;
    std::vector<std::string> traces;
    std::optional<size_t> format;
    SelectionOptions selection;
    TimeOptions times;
    TextOptions text;
    SymbolOptions symbols;
    CallOptions calls;
    bool has_debug_info = false;
    bool has_full_paths = false;
    Options options("view", "Print the events of traces in the order of time.",
                    "  furrow view -e 'shop:*' --filter 'total > 100'\n"
                    "  furrow view --begin 14:02:10 --end 14:02:11.5 trace\n"
                    "  furrow view --format jsonl --follow | jq .fields");
    options.operands("TRACE", traces, trace_operand_help);
    options.choice("--format", "FORMAT", format, {"text", "jsonl", "csv"},
                   "text (the default), jsonl or csv");
    options.value("-w,--output", "FILE", request.output, "Write to this file");
    selection.add_to(options, traces);
    options.flag("--follow", request.catalog.follows, "Keep printing while the trace is written");
    times.declare(options);
    text.declare(options);
    options.flag("--debug-info", has_debug_info,
                 "Print the binary, function and line of each event that has the ip context");
    options.flag("--debug-info-full-path", has_full_paths, "The same, with whole paths");
    symbols.add_to(options);
    calls.declare(options);
    options.parse(arguments);

    request.format = ListingRequest::Format(format.value_or(0));
    request.selection = selection.selection();
    request.style.is_utc = selection.is_utc();
    times.apply(request);
    text.apply(request);
    if (has_debug_info || has_full_paths || symbols.is_used())
        request.debug_info = {symbols.search(), has_full_paths};
    if (request.output == "-") request.output.reset();
    const view::CallLimits limits = calls.limits();
    if (calls.is_used && request.format != ListingRequest::Format::text)
        throw UsageError("--calls applies only to --format=text; 'furrow query' has a table of calls");
    request.paths = trace_paths(traces);
    if (calls.is_used) {
        const view::CallListingRequest of_calls{request.paths, request.selection, symbols.search(),
                                                limits,        request.colour,    request.output};
        return view::list_calls(of_calls, {print_warning, print_error}) ? 0 : 1;
    }
    request.catalog.expects_traces = [paths = request.paths] { return is_output_of_a_session(paths); };
    return view::list_events(std::move(request), {print_warning, print_error}) ? 0 : 1;
}

}  // namespace furrow::cli
