#include "report/text/text.hpp"

#include <unistd.h>

#include "analysis/model/names.hpp"
#include "report/text/sections.hpp"
#include "symbols/names.hpp"
#include "view/lines/time_text.hpp"

namespace furrow::report {
namespace {

void print_opening(Printer& printer) {
    const analysis::Report& report = printer.report();
    const analysis::Pass& pass = *report.pass;
    for (const std::string& caveat : report.caveats)
        printer.paragraph(caveat, Tone::plain, {"Warning: ", Tone::alarm});
    if (!report.caveats.empty()) printer.line();

    for (const std::filesystem::path& path : printer.traces()) printer.line({{path.string(), Tone::strong}});
    std::string summary = text::count_of(report.event_count, "event");
    if (const ctf::TimeRange& span = pass.span(); span.end != 0) {
        summary += fmt::format(" in {}, from {}", printer.duration(analysis::elapsed(span.begin, span.end)),
                               view::format_date(span.begin, false));
    }
    std::set<const analysis::Process*> processes;
    size_t threads = 0;
    for (const analysis::Thread& thread : pass.threads()) {
        if (thread.selected_events() == 0 && thread.events != 0) continue;
        processes.insert(thread.process);
        ++threads;
    }
    if (!processes.empty() && pass.processes()[0].pid)
        summary += "; " + (processes.size() == 1 ? analysis::name_with_id(**processes.begin())
                                                 : text::format_count(processes.size()) + " processes");
    if (threads != 0 && pass.threads()[0].tid) summary += "; " + text::count_of(threads, "thread");
    if (const size_t hosts = pass.catalog().hosts().size(); hosts > 1)
        summary += "; " + text::count_of(hosts, "host");
    if (const std::string& options = pass.options().selection.options; !options.empty())
        summary += "; only" + options;
    printer.paragraph(summary, Tone::faint, {});
}

/// The distribution's stripped binaries share one hint.
void print_symbol_problems(Printer& printer, const std::vector<symbols::Problem>& problems) {
    using Kind = symbols::Problem::Kind;
    const Piece hint("Hint: ", Tone::accent);
    if (!problems.empty()) printer.line();
    std::vector<std::string> packaged;
    for (const symbols::Problem& problem : problems) {
        if (problem.kind == Kind::stripped && symbols::is_packaged(problem.binary))
            packaged.push_back(problem.binary);
        else
            printer.paragraph(problem.message + ".", Tone::plain,
                              problem.kind == Kind::stale || problem.kind == Kind::unverified
                                  ? Piece("Warning: ", Tone::alarm)
                                  : hint);
    }
    if (!packaged.empty())
        printer.paragraph(symbols::advise_on_debug_packages(packaged) + ".", Tone::plain, hint);
}

}  // namespace

void write_text(const analysis::Report& report, const TextOptions& options, io::Output& output) {
    Printer printer(report, Printer::Settings::of(output, options.colour, options.max_rows), output,
                    options.paths);
    print_opening(printer);
    for (const analysis::Section& section : report.sections)
        section_printers.at(size_t(section.subject))(printer, section.result[0]);
    print_symbol_problems(printer, report.symbol_problems);
    if (!options.has_subject && report.sections.size() == 1 &&
        !report.pass->options().selection.is_narrow()) {
        printer.line();
        printer.paragraph(
            "for more, record with --profile, --memory, --functions, --locks or --roctx, or mark ranges with "
            "FURROW_SCOPE.",
            Tone::plain, {"Hint: ", Tone::accent});
    }
    output.flush();
}

}  // namespace furrow::report
