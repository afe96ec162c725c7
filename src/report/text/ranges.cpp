#include "report/text/sections.hpp"
#include "text/printable.hpp"
#include "view/lines/time_text.hpp"

namespace furrow::report {
namespace {

using analysis::RangeReport;
using text::format_count;
using Paths = std::span<const std::filesystem::path>;

/// Counts from the shortest to the longest duration, on a logarithmic scale.
std::vector<uint64_t> spread_of(const analysis::Distribution& durations) {
    constexpr size_t width = 12;
    std::vector<uint64_t> counts(width);
    const auto logarithm = [&](uint64_t value) {
        return std::log1p(double(std::max(value, durations.min()))) - std::log1p(double(durations.min()));
    };
    const double whole = logarithm(durations.max());
    if (whole <= 0) return {};
    for (const analysis::Distribution::Bar& bar : durations.histogram(6))
        counts[std::min(static_cast<size_t>(logarithm(bar.min) / whole * width), width - 1)] += bar.count;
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

/// As an operand in a shell, and with nothing that the sheet would escape.
std::string operand_for(const std::filesystem::path& trace) {
    const std::string path = (trace.string().starts_with('-') ? "./" : "") + trace.string();
    if (text::printable(path) == path) return text::shell_word(path);
    std::string escaped;
    for (const char letter : path) {
        if (letter == '\\' || letter == '\'') escaped += '\\';
        escaped += letter;
    }
    return "$'" + text::printable(escaped) + "'";
}

/// Seconds since the epoch hold in any time zone, and in a trace of several days.
void add_view_command(Printer& printer, const RangeReport::Kind& kind, Paths traces) {
    const RangeReport::Instance& range = kind.slowest[0];
    const auto end = static_cast<int64_t>(static_cast<uint64_t>(range.begin) + range.duration);
    std::vector<std::string> parts{"furrow view", "--begin " + ctf::format_seconds(range.begin),
                                   "--end " + ctf::format_seconds(end)};
    if (!range.thread_context.empty()) {
        std::string filter =
            fmt::format("$ctx.{} == {}", range.thread_context, range.thread->tid.value_or(0));
        if (const std::optional<uint64_t> space = range.thread->process->pid_namespace)
            filter += fmt::format(" && $ctx.pid_ns == {}", *space);
        parts.push_back("--filter " + text::shell_word(filter));
    }
    for (const std::filesystem::path& trace : traces) parts.push_back(operand_for(trace));
    printer.line();
    printer.paragraph(range.thread_context.empty() ? "To see what happened during the slowest:"
                                                   : "To see what its thread did during the slowest:");
    printer.command(parts);
}

void add_slowest(Printer& printer, std::span<const RangeReport::Kind> kinds, Paths traces) {
    std::vector<Row> rows;
    for (const RangeReport::Kind& kind : kinds) {
        for (const RangeReport::Instance& instance :
             std::span(kind.slowest).first(printer.shown(kind.slowest.size(), kinds.size() == 1 ? 10 : 3))) {
            rows.push_back({{&instance == kind.slowest.data() ? kind.name : "", Tone::strong},
                            {printer.duration(instance.duration), Tone::strong},
                            printer.offset(instance.begin),
                            view::format_time(instance.begin, {}),
                            name_of(*instance.thread),
                            {fields_of(instance), Tone::faint}});
        }
    }
    if (rows.empty()) return;
    printer.heading("Slowest");
    printer.table({{"Range", Column::name},
                   {"Took"},
                   optional("Began"),
                   {"Time", Column::text},
                   optional("Thread", Column::name),
                   {"Fields", Column::name}},
                  rows);
    const RangeReport::Kind& slowest = *std::ranges::max_element(
        kinds, {},
        [](const RangeReport::Kind& kind) { return kind.slowest.empty() ? 0 : kind.slowest[0].duration; });
    // In a trace without times, no range takes any.
    if (!slowest.slowest.empty() && slowest.slowest[0].duration > 0)
        add_view_command(printer, slowest, traces);
}

}  // namespace

void add_section(Printer& printer, const RangeReport& profile, Paths traces) {
    printer.title("Ranges");
    const auto kinds = std::span(profile.ranges).first(printer.shown(profile.ranges.size(), 20));
    std::vector<Row> rows;
    for (const RangeReport::Kind& kind : kinds) {
        const analysis::Distribution& durations = kind.durations;
        const auto time = [&](uint64_t value) {
            return durations.count() == 0 ? "-" : printer.duration(value);
        };
        rows.push_back({{kind.name, Tone::strong},
                        format_count(durations.count()),
                        time(durations.total()),
                        time(durations.min()),
                        {time(durations.quantile(500)), Tone::strong},
                        time(durations.quantile(900)),
                        {time(durations.quantile(990)), Tone::strong},
                        time(durations.max()),
                        printer.sparkline(spread_of(durations), SIZE_MAX),
                        count_or_nothing(kind.unfinished),
                        count_or_nothing(kind.stray_ends)});
    }
    printer.table({{"Range", Column::name},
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
    printer.rest(profile.ranges.size(), kinds.size(), "range");
    add_slowest(printer, kinds.first(printer.shown(kinds.size(), 5)), traces);
}

}  // namespace furrow::report
