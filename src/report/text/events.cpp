#include "report/text/sections.hpp"

namespace furrow::report {
namespace {

using analysis::EventReport;
using text::format_count;

std::string rate_of(uint64_t count, uint64_t nanoseconds) {
    if (nanoseconds == 0) return {};
    const double rate = static_cast<double>(count) * 1e9 / static_cast<double>(nanoseconds);
    return rate < 100 || rate > 1e18 ? fmt::format("{:.3g}/s", rate)
                                     : format_count(static_cast<uint64_t>(std::round(rate))) + "/s";
}

void add_counters(Printer& printer, const EventReport& profile) {
    const auto format_value = [](double value) {
        return std::abs(value) >= 1e6 && std::abs(value) < 1e15 ? fmt::format("{:.0f}", value)
                                                                : fmt::format("{:.6g}", value);
    };
    std::vector<Row> rows;
    for (const EventReport::Kind& kind : profile.kinds) {
        if (const auto& values = kind.values)
            rows.push_back({{kind.name, Tone::strong},
                            format_value(values->min),
                            format_value(values->mean),
                            format_value(values->max),
                            format_value(values->last)});
    }
    if (rows.empty()) return;
    printer.heading("Counters");
    const size_t count = rows.size();
    rows.resize(printer.shown(count, 20));
    printer.table({{"Counter", Column::name}, {"Min"}, {"Mean"}, {"Max"}, {"Last"}}, rows);
    printer.rest(count, rows.size(), "counter");
}

}  // namespace

void add_section(Printer& printer, const EventReport& profile) {
    const analysis::Report& report = printer.report();
    const uint64_t span = analysis::elapsed(report.pass->span().begin, report.pass->span().end);
    printer.title("Events");
    if (profile.kinds.empty()) return printer.paragraph("The trace has no events.");
    size_t shown = printer.shown(profile.kinds.size(), 20);
    std::vector<Row> rows;
    for (const EventReport::Kind& kind : std::span(profile.kinds).first(shown)) {
        rows.push_back({{kind.name, Tone::strong},
                        format_count(kind.count),
                        percent(kind.count, report.event_count),
                        rate_of(kind.count, span),
                        span == 0 ? Piece() : printer.sparkline(kind.counts, 20)});
    }
    printer.table(
        {{"Event", Column::name}, {"Count"}, {"Share"}, {"Rate"}, optional("Over time", Column::text)}, rows);
    printer.rest(profile.kinds.size(), shown, "name");
    add_counters(printer, profile);

    if (profile.threads.size() < 2) return;
    printer.heading("By thread");
    shown = printer.shown(profile.threads.size(), 8);
    rows.clear();
    for (const analysis::Thread* thread : std::span(profile.threads).first(shown)) {
        rows.push_back({name_of(*thread), format_count(thread->events),
                        percent(thread->events, report.event_count), rate_of(thread->events, span),
                        printer.bar(thread->events, report.event_count)});
    }
    printer.table({{"Thread", Column::name}, {"Count"}, {"Share"}, {"Rate"}, {"", Column::text}}, rows);
    printer.rest(profile.threads.size(), shown, "thread");
}

}  // namespace furrow::report
