#include "export/lines/time_text.hpp"
#include "report/sections.hpp"

namespace furrow::report {
namespace {

using analysis::RangeReport;
using text::format_count;

/// Counts from the shortest to the longest duration, on a logarithmic scale.
std::vector<uint64_t> spread_of(const analysis::Distribution& durations) {
    constexpr size_t width = 12;
    std::vector<uint64_t> counts(width);
    const auto logarithm = [&](uint64_t value) {
        return std::log1p(double(std::max(value, durations.least()))) - std::log1p(double(durations.least()));
    };
    const double whole = logarithm(durations.most());
    if (whole <= 0) return {};
    for (const analysis::Distribution::Bar& bar : durations.histogram(6))
        counts[std::min(static_cast<size_t>(logarithm(bar.least) / whole * width), width - 1)] += bar.count;
    return counts;
}

std::string fields_of(const RangeReport::Instance& instance) {
    std::string text;
    for (const auto& [name, value] : instance.fields) {
        text += (text.empty() ? "" : " ") + name + "=";
        // Such a number is an address.
        const uint64_t* const number = std::get_if<uint64_t>(&value);
        text += number != nullptr && *number >> 46U == 1
                    ? fmt::format("{:#x}", *number)
                    : std::visit([](const auto& content) { return fmt::format("{}", content); }, value);
    }
    return text;
}

void add_slowest(Sheet& sheet, std::span<const RangeReport::Kind> kinds) {
    std::vector<Row> rows;
    for (const RangeReport::Kind& kind : kinds) {
        for (const RangeReport::Instance& instance :
             std::span(kind.slowest).first(sheet.shown(kind.slowest.size(), kinds.size() == 1 ? 10 : 3))) {
            rows.push_back({{&instance == kind.slowest.data() ? kind.name : "", Tone::strong},
                            {sheet.duration(instance.duration), Tone::strong},
                            sheet.offset(instance.begin),
                            exports::format_time(instance.begin, {}),
                            name_of(*instance.thread),
                            {fields_of(instance), Tone::faint}});
        }
    }
    if (rows.empty()) return;
    sheet.heading("Slowest", "'furrow view --begin TIME' shows what happened");
    sheet.table({{"Range", Column::name},
                 {"Took"},
                 optional("Began"),
                 {"Time", Column::text},
                 optional("Thread", Column::name),
                 {"Fields", Column::name}},
                rows);
}

}  // namespace

void add_section(Sheet& sheet, const RangeReport& profile) {
    sheet.title("Ranges");
    const auto kinds = std::span(profile.ranges).first(sheet.shown(profile.ranges.size(), 20));
    std::vector<Row> rows;
    for (const RangeReport::Kind& kind : kinds) {
        const analysis::Distribution& durations = kind.durations;
        const auto time = [&](uint64_t value) {
            return durations.count() == 0 ? "-" : sheet.duration(value);
        };
        rows.push_back({{kind.name, Tone::strong},
                        format_count(durations.count()),
                        time(durations.total()),
                        time(durations.least()),
                        {time(durations.quantile(500)), Tone::strong},
                        time(durations.quantile(900)),
                        {time(durations.quantile(990)), Tone::strong},
                        time(durations.most()),
                        sheet.sparkline(spread_of(durations), SIZE_MAX),
                        count_or_nothing(kind.unfinished),
                        count_or_nothing(kind.stray_ends)});
    }
    sheet.table({{"Range", Column::name},
                 {"Count"},
                 {"Total"},
                 optional("Min"),
                 {"p50"},
                 optional("p90"),
                 {"p99"},
                 {"Max"},
                 optional("Min to max", Column::text),
                 {"No end"},
                 {"No begin"}},
                rows);
    sheet.rest(profile.ranges.size(), kinds.size(), "range");
    add_slowest(sheet, kinds.first(sheet.shown(kinds.size(), 5)));
}

}  // namespace furrow::report
