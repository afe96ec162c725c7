#include "report/printing.hpp"

#include <sys/ioctl.h>
#include <unistd.h>

#include "export/lines/time_text.hpp"
#include "export/output.hpp"
#include "export/walks/walking.hpp"
#include "os/error.hpp"
#include "report/json.hpp"
#include "report/sections.hpp"

namespace furrow::report {
namespace {

void warn(const analysis::Report& report, exports::Messages messages) {
    for (const analysis::Caveat& caveat : report.caveats) messages.warning(caveat.text);
    for (const symbols::Problem& problem : report.symbol_problems) messages.warning(problem.message);
}

void print_json(const analysis::Report& report, const Request& request) {
    exports::Output output(std::nullopt);
    write_json(report, request.subject, request.most_rows.value_or(SIZE_MAX),
               [&](std::string_view piece) { output.write_through(piece); });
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

Sheet::Settings settings_for(const Request& request, const exports::Output& output) {
    winsize size{};
    const bool has_width =
        output.is_terminal() && ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0;
    return {.has_colour = output.has_colour(request.colour),
            .has_unicode = locale_has_unicode(),
            .width = has_width ? std::optional<size_t>(size.ws_col) : std::nullopt,
            .most_rows = request.most_rows};
}

void add_opening(Sheet& sheet, const Request& request) {
    const analysis::Report& report = sheet.report();
    const analysis::Walk& walk = *report.walk;
    for (const analysis::Caveat& caveat : report.caveats)
        sheet.paragraph(caveat.text, Tone::plain, {"Warning: ", Tone::alarm});
    if (!report.caveats.empty()) sheet.line();

    for (const std::filesystem::path& path : request.paths) sheet.line({{path.string(), Tone::strong}});
    std::string summary = text::count_of(report.event_count, "event");
    if (const ctf::TimeRange& span = walk.span(); span.end != 0) {
        summary += fmt::format(" in {}, from {}", sheet.duration(analysis::elapsed(span.begin, span.end)),
                               exports::format_date(span.begin, false));
    }
    const auto& processes = walk.processes();
    if (!processes.empty() && processes[0].pid)
        summary += "; " + (processes.size() == 1 ? name_of(processes[0])
                                                 : text::format_count(processes.size()) + " processes");
    if (!walk.threads().empty() && walk.threads()[0].tid)
        summary += "; " + text::count_of(walk.threads().size(), "thread");
    if (const size_t hosts = walk.catalog().hosts().size(); hosts > 1)
        summary += "; " + text::count_of(hosts, "host");
    sheet.paragraph(summary, Tone::faint, {});
}

/// The distribution's stripped binaries share one hint.
void add_symbol_problems(Sheet& sheet, const std::vector<symbols::Problem>& problems) {
    using Kind = symbols::Problem::Kind;
    const Piece hint("Hint: ", Tone::accent);
    if (!problems.empty()) sheet.line();
    std::vector<std::string> packaged;
    for (const symbols::Problem& problem : problems) {
        if (problem.kind == Kind::stripped && symbols::is_packaged(problem.binary))
            packaged.push_back(problem.binary);
        else
            sheet.paragraph(problem.message + ".", Tone::plain,
                            problem.kind == Kind::stale ? Piece("Warning: ", Tone::alarm) : hint);
    }
    if (!packaged.empty())
        sheet.paragraph(symbols::advise_on_debug_packages(packaged) + ".", Tone::plain, hint);
}

void print_tables(const analysis::Report& report, const Request& request) {
    exports::Output output(std::nullopt);
    Sheet sheet(report, settings_for(request, output), [&](std::string_view text) {
        output.buffer().append(text);
        output.flush_if_full();
    });
    add_opening(sheet, request);
    if (report.memory) add_section(sheet, *report.memory);
    if (report.functions) add_section(sheet, *report.functions);
    if (report.locks) add_section(sheet, *report.locks);
    if (report.ranges) add_section(sheet, *report.ranges, request.paths);
    if (report.events) add_section(sheet, *report.events);
    add_symbol_problems(sheet, report.symbol_problems);
    if (!request.subject && !report.memory && !report.functions && !report.locks && !report.ranges) {
        sheet.line();
        sheet.paragraph(
            "for more, record with --memory, --functions, --locks or --roctx, or mark ranges with "
            "FURROW_SCOPE.",
            Tone::plain, {"Hint: ", Tone::accent});
    }
    output.flush();
}

}  // namespace

bool print_report(Request request, exports::Messages messages) {
    request.walk.looks_ahead = request.html.has_value();
    return exports::Walking::run(request.paths, request.walk, messages, [&](exports::Walking& walking) {
        std::optional<exports::page::Page> html;
        if (request.html) html.emplace(walking.walk(), *request.html);
        const analysis::Report report =
            make_report(walking.walk(), request.subject, html ? html->observers() : analysis::Audience());
        walking.end_progress();
        if (html) html->write(report, request.paths);
        if (html || request.as_json) warn(report, messages);
        if (request.as_json)
            print_json(report, request);
        else if (!html)
            print_tables(report, request);
    });
}

bool has_more_than_counts(const std::filesystem::path& trace) {
    using enum analysis::Meaning;
    try {
        const ctf::Catalog catalog({trace}, [](const ctf::Notice&) {});
        const analysis::Vocabulary vocabulary(catalog.event_classes(), {});
        return std::ranges::any_of(
            std::array{allocation, function_entry, lock_result, pair_begin, range_push, range_start},
            [&](analysis::Meaning meaning) { return vocabulary.has(meaning); });
    } catch (const Error&) {
        return false;
    }
}

}  // namespace furrow::report
