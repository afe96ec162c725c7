#include "report/printing.hpp"

#include <sys/ioctl.h>
#include <unistd.h>

#include "analysis/trackers/pass_runner.hpp"
#include "io/output.hpp"
#include "os/error.hpp"
#include "report/json/json.hpp"
#include "report/text/sections.hpp"
#include "view/lines/time_text.hpp"

namespace furrow::report {
namespace {

void warn(const analysis::Report& report, ctf::Messages messages) {
    for (const analysis::Caveat& caveat : report.caveats) messages.warning(caveat.text);
    for (const symbols::Problem& problem : report.symbol_problems) messages.warning(problem.message);
}

void print_json(const analysis::Report& report, const Request& request) {
    io::Output output(std::nullopt);
    write_json(report, request.subject, request.max_rows.value_or(SIZE_MAX), output);
    output.write_through("\n");
}

/// Without any setting, a terminal of today is assumed.
bool locale_has_unicode() {
    for (const char* name : {"LC_ALL", "LC_CTYPE", "LANG"}) {
        const char* const value = std::getenv(name);
        if (value != nullptr && *value != '\0') return strcasestr(value, "utf") != nullptr;
    }
    return true;
}

Printer::Settings settings_for(const Request& request, const io::Output& output) {
    winsize size{};
    const bool has_width =
        output.is_terminal() && ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0;
    return {.has_colour = output.has_colour(request.colour),
            .has_unicode = locale_has_unicode(),
            .width = has_width ? std::optional<size_t>(size.ws_col) : std::nullopt,
            .max_rows = request.max_rows};
}

void add_opening(Printer& printer, const Request& request) {
    const analysis::Report& report = printer.report();
    const analysis::Pass& pass = *report.pass;
    for (const analysis::Caveat& caveat : report.caveats)
        printer.paragraph(caveat.text, Tone::plain, {"Warning: ", Tone::alarm});
    if (!report.caveats.empty()) printer.line();

    for (const std::filesystem::path& path : request.paths) printer.line({{path.string(), Tone::strong}});
    std::string summary = text::count_of(report.event_count, "event");
    if (const ctf::TimeRange& span = pass.span(); span.end != 0) {
        summary += fmt::format(" in {}, from {}", printer.duration(analysis::elapsed(span.begin, span.end)),
                               view::format_date(span.begin, false));
    }
    const auto& processes = pass.processes();
    if (!processes.empty() && processes[0].pid)
        summary += "; " + (processes.size() == 1 ? name_of(processes[0])
                                                 : text::format_count(processes.size()) + " processes");
    if (!pass.threads().empty() && pass.threads()[0].tid)
        summary += "; " + text::count_of(pass.threads().size(), "thread");
    if (const size_t hosts = pass.catalog().hosts().size(); hosts > 1)
        summary += "; " + text::count_of(hosts, "host");
    printer.paragraph(summary, Tone::faint, {});
}

/// The distribution's stripped binaries share one hint.
void add_symbol_problems(Printer& printer, const std::vector<symbols::Problem>& problems) {
    using Kind = symbols::Problem::Kind;
    const Piece hint("Hint: ", Tone::accent);
    if (!problems.empty()) printer.line();
    std::vector<std::string> packaged;
    for (const symbols::Problem& problem : problems) {
        if (problem.kind == Kind::stripped && symbols::is_packaged(problem.binary))
            packaged.push_back(problem.binary);
        else
            printer.paragraph(problem.message + ".", Tone::plain,
                              problem.kind == Kind::stale ? Piece("Warning: ", Tone::alarm) : hint);
    }
    if (!packaged.empty())
        printer.paragraph(symbols::advise_on_debug_packages(packaged) + ".", Tone::plain, hint);
}

void print_tables(const analysis::Report& report, const Request& request) {
    io::Output output(std::nullopt);
    Printer printer(report, settings_for(request, output), [&](std::string_view text) {
        output.buffer().append(text);
        output.flush_if_full();
    });
    add_opening(printer, request);
    if (report.memory) add_section(printer, *report.memory);
    if (report.functions) add_section(printer, *report.functions);
    if (report.locks) add_section(printer, *report.locks);
    if (report.ranges) add_section(printer, *report.ranges, request.paths);
    if (report.events) add_section(printer, *report.events);
    add_symbol_problems(printer, report.symbol_problems);
    if (!request.subject && !report.memory && !report.functions && !report.locks && !report.ranges) {
        printer.line();
        printer.paragraph(
            "for more, record with --memory, --functions, --locks or --roctx, or mark ranges with "
            "FURROW_SCOPE.",
            Tone::plain, {"Hint: ", Tone::accent});
    }
    output.flush();
}

}  // namespace

bool print_report(const Request& request, ctf::Messages messages) {
    return analysis::with_pass(
        request.paths, request.pass, messages, [&](analysis::Pass& pass, io::Progress& progress) {
            std::optional<html::Page> page;
            if (request.page) page.emplace(pass, *request.page);
            if (page) pass.look_ahead();
            const analysis::Report report =
                make_report(pass, request.subject, page ? page->observers() : analysis::Observers());
            progress.end();
            if (page) page->write(report, request.paths);
            if (page || request.as_json) warn(report, messages);
            if (request.as_json)
                print_json(report, request);
            else if (!page)
                print_tables(report, request);
        });
}

bool has_more_than_counts(const std::filesystem::path& trace) {
    using enum analysis::Role;
    try {
        const ctf::Catalog catalog({trace}, [](const ctf::Notice&) {});
        const analysis::Vocabulary vocabulary(catalog.event_classes(), {});
        return std::ranges::any_of(
            std::array{allocation, function_entry, lock_result, pair_begin, range_push, range_start},
            [&](analysis::Role role) { return vocabulary.has(role); });
    } catch (const Error&) {
        return false;
    }
}

}  // namespace furrow::report
