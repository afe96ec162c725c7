#include <cmath>

#include "report/text/causes.hpp"
#include "report/text/sections.hpp"
#include "text/printable.hpp"
#include "view/lines/time_text.hpp"

namespace furrow::report {
namespace {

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

std::string fields_of(const Row& instance) {
    std::string text;
    for (const auto& [name, value] : *instance.get<const analysis::FieldValues*>("fields")) {
        text += (text.empty() ? "" : " ") + name + "=";
        // A number in the upper half of user space is most likely an address.
        const uint64_t* const number = std::get_if<uint64_t>(&value);
        text += number != nullptr && *number >> 46U == 1
                    ? fmt::format("{:#x}", *number)
                    : std::visit([](const auto& content) { return fmt::format("{}", content); }, value);
    }
    return text;
}

/// Quotes a path for a shell, so that it has no bytes that the printer would escape.
std::string operand_for(const std::filesystem::path& trace) {
    return text::printable_shell_word((trace.string().starts_with('-') ? "./" : "") + trace.string());
}

/// The command gives seconds since the epoch, which hold in any time zone and in a trace of several days.
void print_view_command(Printer& printer, const Row& instance) {
    const auto begin = instance.get<int64_t>("begin_ns");
    const auto end = instance.get<int64_t>("end_ns");
    const std::string context = instance.text("thread_context");
    std::vector<std::string> parts{"furrow view", "--begin " + ctf::format_seconds(begin),
                                   "--end " + ctf::format_seconds(end)};
    if (!context.empty()) {
        const analysis::Thread& thread = *instance.get<const analysis::Thread*>("thread");
        std::string filter = fmt::format("$ctx.{} == {}", context, thread.tid.value_or(0));
        if (const std::optional<uint64_t> space = thread.process->pid_namespace)
            filter += fmt::format(" && $ctx.pid_ns == {}", *space);
        parts.push_back("--filter " + text::shell_word(filter));
    }
    for (const std::filesystem::path& trace : printer.traces()) parts.push_back(operand_for(trace));
    printer.line();
    printer.paragraph(context.empty() ? "To see what happened during the slowest:"
                                      : "To see what its thread did during the slowest:");
    printer.command(parts);
}

/// `list` is "slowest" or "open". A kind that has never ended has no total, and so comes last.
void print_causes(Printer& printer, const Table& kinds, std::string_view list) {
    const size_t kind_count = printer.shown(kinds.size(), 3);
    for (size_t kind = 0, shown = 0; kind < kinds.size() && shown < kind_count; ++kind) {
        const Table instances = kinds[kind].table(list);
        if (!instances.empty()) ++shown;
        for (size_t index = 0; index < printer.shown(instances.size(), kind_count == 1 ? 5 : 2); ++index) {
            const Row instance = instances[index];
            if (instance.table("causes").empty()) continue;
            const std::string fields = fields_of(instance);
            printer.line();
            printer.line({{kinds[kind].text("label") + (fields.empty() ? "" : " " + fields), Tone::strong},
                          {(list == "open" ? "    still open after " : "    ") +
                               printer.duration(instance.number("duration_ns")),
                           Tone::strong},
                          {"  at " + printer.offset(instance.get<int64_t>("begin_ns")), Tone::faint}});
            std::vector<Line> lines;
            add_causes(printer, instance.table("causes"), instance.number("duration_ns"), lines);
            printer.table({{""}, {"", Heading::plain}}, std::move(lines));
        }
    }
}

void print_comparisons(Printer& printer, const Table& kinds) {
    for (size_t kind = 0; kind < printer.shown(kinds.size(), 3); ++kind) {
        const Table comparison = kinds[kind].table("comparison");
        if (comparison.empty()) continue;
        const auto time = [&printer](const char* title, std::string_view key) {
            return Column(title, Heading::number, [&printer, key](const Row& row) {
                return row.number(key) == 0 ? "-" : printer.duration(row.number(key));
            });
        };
        printer.heading(
            "What sets the slowest " + kinds[kind].text("label") + " apart",
            fmt::format("means of the slowest {} and of {} at the median",
                        comparison[0].number("slowest_count"), comparison[0].number("median_count")));
        print_table(printer, comparison[0].table("causes"), 6, "cause",
                    {time("Slowest 1%", "slowest_ns").strong(), time("Median", "median_ns"),
                     Column("Cause", Heading::name,
                            [&printer](const Row& row) { return description_of(printer, row); })});
        if (comparison[0].get<bool>("too_few_samples"))
            printer.paragraph(
                "There are too few samples to tell in which functions they ran. The times of waits are "
                "measured.");
    }
}

void print_slowest(Printer& printer, const Table& kinds) {
    const size_t kind_count = printer.shown(kinds.size(), 5);
    std::vector<Line> lines;
    std::optional<Row> slowest;
    // In a trace without times every duration is zero, and there is no slowest.
    uint64_t longest = 0;
    for (size_t kind = 0; kind < kind_count; ++kind) {
        const Table instances = kinds[kind].table("slowest");
        for (size_t index = 0; index < printer.shown(instances.size(), kind_count == 1 ? 10 : 3); ++index) {
            const Row instance = instances[index];
            const uint64_t duration = instance.number("duration_ns");
            const auto begin = instance.get<int64_t>("begin_ns");
            lines.push_back({{index == 0 ? kinds[kind].text("label") : "", Tone::strong},
                             {printer.duration(duration), Tone::strong},
                             printer.offset(begin),
                             view::format_time(begin, {}),
                             name_of(*instance.get<const analysis::Thread*>("thread")),
                             {fields_of(instance), Tone::faint}});
            if (duration > longest) slowest = instance;
            longest = std::max(longest, duration);
        }
    }
    if (lines.empty()) return;
    printer.heading("Slowest");
    printer.table({{"Range", Heading::name},
                   {"Took"},
                   {"Began", Heading::number, true},
                   {"Time", Heading::plain},
                   {"Thread", Heading::name, true},
                   {"Fields", Heading::name}},
                  lines);
    if (slowest) print_view_command(printer, *slowest);
}

}  // namespace

void print_ranges(Printer& printer, const Row& ranges) {
    const auto time = [&printer](const char* title, std::string_view key) {
        return Column(title, Heading::number, [&printer, key](const Row& kind) {
            return kind.number("count") == 0 ? "-" : printer.duration(kind.number(key));
        });
    };
    const auto spread = [&](const Row& kind) {
        return printer.sparkline(spread_of(*kind.get<const analysis::Distribution*>("histogram")), SIZE_MAX);
    };
    printer.title("Ranges");
    print_table(printer, ranges.table("ranges"), 20, "range",
                {Column("Range", "label").strong(),
                 {"Count", "count"},
                 time("Total", "total_ns"),
                 time("Min", "min_ns").optional(),
                 time("p50", "p50_ns").strong(),
                 time("p90", "p90_ns").optional(),
                 time("p99", "p99_ns").strong(),
                 time("Max", "max_ns"),
                 Column("Min to max", Heading::plain, spread).optional(),
                 Column::rare_count("No end", "unfinished"),
                 Column::rare_count("No begin", "unmatched_ends")});
    print_slowest(printer, ranges.table("ranges"));
    print_causes(printer, ranges.table("ranges"), "slowest");
    print_causes(printer, ranges.table("ranges"), "open");
    print_comparisons(printer, ranges.table("ranges"));
}

}  // namespace furrow::report
