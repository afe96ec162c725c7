#include "report/sections.hpp"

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

void add_counters(Sheet& sheet, const EventReport& profile) {
    const auto spell = [](double value) {
        return std::abs(value) >= 1e6 && std::abs(value) < 1e15 ? fmt::format("{:.0f}", value)
                                                                : fmt::format("{:.6g}", value);
    };
    std::vector<Row> rows;
    for (const EventReport::Kind& kind : profile.kinds) {
        if (const auto& values = kind.values)
            rows.push_back({{kind.name, Tone::strong},
                            spell(values->least),
                            spell(values->mean),
                            spell(values->most),
                            spell(values->last)});
    }
    if (rows.empty()) return;
    sheet.heading("Counters");
    const size_t count = rows.size();
    rows.resize(sheet.shown(count, 20));
    sheet.table({{"Counter", Column::name}, {"Min"}, {"Mean"}, {"Max"}, {"Last"}}, rows);
    sheet.rest(count, rows.size(), "counter");
}

}  // namespace

void add_section(Sheet& sheet, const EventReport& profile) {
    const analysis::Report& report = sheet.report();
    const uint64_t span = analysis::elapsed(report.walk->span().begin, report.walk->span().end);
    sheet.title("Events");
    if (profile.kinds.empty()) return sheet.paragraph("The trace has no events.");
    size_t shown = sheet.shown(profile.kinds.size(), 20);
    std::vector<Row> rows;
    for (const EventReport::Kind& kind : std::span(profile.kinds).first(shown)) {
        rows.push_back({{kind.name, Tone::strong},
                        format_count(kind.count),
                        percent(kind.count, report.event_count),
                        rate_of(kind.count, span),
                        span == 0 ? Piece() : sheet.sparkline(kind.counts, 20)});
    }
    sheet.table(
        {{"Event", Column::name}, {"Count"}, {"Share"}, {"Rate"}, optional("Over time", Column::text)}, rows);
    sheet.rest(profile.kinds.size(), shown, "name");
    add_counters(sheet, profile);

    if (profile.threads.size() < 2) return;
    sheet.heading("By thread");
    shown = sheet.shown(profile.threads.size(), 8);
    rows.clear();
    for (const analysis::Thread* thread : std::span(profile.threads).first(shown)) {
        rows.push_back({name_of(*thread), format_count(thread->events),
                        percent(thread->events, report.event_count), rate_of(thread->events, span),
                        sheet.bar(thread->events, report.event_count)});
    }
    sheet.table({{"Thread", Column::name}, {"Count"}, {"Share"}, {"Rate"}, {"", Column::text}}, rows);
    sheet.rest(profile.threads.size(), shown, "thread");
}

}  // namespace furrow::report
