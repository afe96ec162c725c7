#include <cmath>

#include "report/text/sections.hpp"

namespace furrow::report {
namespace {

std::string rate_of(uint64_t count, uint64_t nanoseconds) {
    if (nanoseconds == 0) return {};
    const double rate = static_cast<double>(count) * 1e9 / static_cast<double>(nanoseconds);
    return rate < 100 || rate > 1e18 ? fmt::format("{:.3g}/s", rate)
                                     : text::format_count(static_cast<uint64_t>(std::round(rate))) + "/s";
}

}  // namespace

void print_events(Printer& printer, const Row& events) {
    const analysis::Report& report = printer.report();
    const uint64_t span = analysis::elapsed(report.pass->span().begin, report.pass->span().end);
    printer.title("Events");
    if (events.table("events").empty())
        return printer.paragraph(report.pass->options().selection.is_narrow() ? "The selection has no events."
                                                                              : "The trace has no events.");
    const Column share = Column::share("count", report.event_count);
    const Column rate("Rate", Heading::number,
                      [&](const Row& row) { return rate_of(row.number("count"), span); });
    std::vector<Column> columns{Column("Event", "label").strong(), {"Count", "count"}, share, rate};
    if (span > 0) columns.push_back(Column("Over time", "over_time").optional());
    print_table(printer, events.table("events"), 20, "name", columns);

    if (const Table counters = events.table("counters"); !counters.empty()) {
        printer.heading("Counters");
        print_table(printer, counters, 20, "counter",
                    {Column("Counter", "label").strong(),
                     {"Min", "min"},
                     {"Mean", "mean"},
                     {"Max", "max"},
                     {"Last", "last"}});
    }
    if (const Table threads = events.table("threads"); threads.size() > 1) {
        printer.heading("By thread");
        print_table(printer, threads, 8, "thread",
                    {{"Thread", "thread"},
                     {"Count", "count"},
                     share,
                     rate,
                     Column::bar(printer, "count", report.event_count)});
    }
}

}  // namespace furrow::report
