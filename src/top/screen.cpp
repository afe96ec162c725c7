#include "top/screen.hpp"

#include <fmt/core.h>
#include <sys/ioctl.h>

#include <cmath>

#include "io/json_writer.hpp"
#include "os/clock.hpp"
#include "report/text/columns.hpp"
#include "text/quantity.hpp"
#include "view/lines/time_text.hpp"

namespace furrow::top {
namespace {

using report::Heading;
using report::Line;
using report::Printer;
using report::Tone;

double rate_of(uint64_t count, const Activity& activity) {
    return static_cast<double>(count) * 1e9 / static_cast<double>(std::max<uint64_t>(activity.length, 1));
}

std::string format_rate(std::optional<double> rate) {
    return !rate         ? "-"
           : *rate < 100 ? fmt::format("{:.3g}", *rate)
                         : text::format_count(static_cast<uint64_t>(std::round(*rate)));
}

void print_channels(Printer& printer, const std::vector<ChannelRates>& channels) {
    std::vector<Line> lines;
    lines.reserve(channels.size());
    for (const ChannelRates& each : channels)
        lines.push_back({{each.name, Tone::strong},
                         format_rate(each.event_rate),
                         each.byte_rate ? text::format_size(static_cast<uint64_t>(*each.byte_rate)) : "-",
                         {format_rate(each.loss_rate), each.loss_rate > 0 ? Tone::alarm : Tone::plain},
                         text::format_count(each.events),
                         {text::format_count(each.lost), each.lost > 0 ? Tone::alarm : Tone::plain}});
    printer.line();
    printer.table({{"Channel", Heading::name}, {"Events/s"}, {"Bytes/s"}, {"Lost/s"}, {"Events"}, {"Lost"}},
                  lines);
}

/// The `count` entries of `map` for which `key(value)` is largest.
template <typename Map, typename Key>
auto largest(const Map& map, size_t count, const Key& key) {
    std::vector<const typename Map::value_type*> entries;
    entries.reserve(map.size());
    for (const auto& entry : map) entries.push_back(&entry);
    analysis::sort_descending(entries, [&](const auto* entry) { return key(entry->second); });
    entries.resize(std::min(count, entries.size()));
    return entries;
}

void print_activity(Printer& printer, const Activity& activity, size_t rows) {
    const auto table = [&](const std::vector<Heading>& headings, std::vector<Line>& lines) {
        if (lines.empty()) return;
        printer.line();
        printer.table(headings, std::exchange(lines, {}));
    };
    std::vector<Line> lines;
    for (const auto* entry : largest(activity.events, rows, std::identity()))
        lines.push_back({{entry->first, Tone::strong}, format_rate(rate_of(entry->second, activity))});
    table({{"Event", Heading::name}, {"Per second"}}, lines);
    for (const auto* entry : largest(activity.ranges, rows, std::mem_fn(&analysis::Distribution::max))) {
        const analysis::Distribution& durations = entry->second;
        lines.push_back({{entry->first, Tone::strong},
                         format_rate(rate_of(durations.count(), activity)),
                         printer.duration(durations.quantile(500)),
                         printer.duration(durations.quantile(990)),
                         printer.duration(durations.max())});
    }
    table({{"Range", Heading::name}, {"Per second"}, {"p50"}, {"p99"}, {"Max"}}, lines);
    for (const SlowRange& slow : std::span(activity.slowest).first(std::min(rows, activity.slowest.size())))
        lines.push_back({{slow.name, Tone::strong},
                         printer.duration(slow.duration),
                         view::format_time(slow.begin, {}),
                         report::name_of(*slow.thread)});
    table({{"Slowest so far", Heading::name}, {"Took"}, {"Began", Heading::plain}, {"Thread", Heading::name}},
          lines);
}

}  // namespace

void write_text(const Screen& screen, io::Output& output) {
    size_t rows = 10;
    if (winsize size{}; output.is_terminal()) {
        // The title, four headings with a blank line each, and a line for the cursor.
        const size_t fixed = 10 + screen.channels.size() + 2 * screen.notes.size();
        if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_row != 0)
            rows = std::max<size_t>((size.ws_row - std::min<size_t>(fixed, size.ws_row)) / 3, 1);
        output.buffer().append("\033[H\033[J");
    }
    const analysis::Report none;
    Printer printer(none, Printer::Settings::of(output, io::Colour::automatic, std::nullopt), output, {});
    printer.line({{screen.title, Tone::strong},
                  {"  " + view::format_date(static_cast<int64_t>(os::read_clock(CLOCK_REALTIME)), false),
                   Tone::faint}});
    for (const std::string& note : screen.notes) printer.paragraph(note, Tone::plain);
    if (!screen.channels.empty()) print_channels(printer, screen.channels);
    if (screen.activity != nullptr) print_activity(printer, *screen.activity, rows);
    if (!output.is_terminal()) printer.line();
    output.flush();
}

void write_json(const Screen& screen, io::Output& output) {
    io::JsonWriter json({io::JsonDialect::ascii}, output);
    const Activity none;
    const Activity& activity = screen.activity != nullptr ? *screen.activity : none;
    json.object([&] {
        json.member("time_ns", os::read_clock(CLOCK_REALTIME));
        json.key("channels").objects(screen.channels, [&](const ChannelRates& each) {
            json.member("name", each.name);
            json.member("events", each.events);
            json.member("lost", each.lost);
            json.member("events_per_second", each.event_rate);
            json.member("bytes_per_second", each.byte_rate);
            json.member("lost_per_second", each.loss_rate);
        });
        json.key("events").objects(activity.events, [&](const auto& entry) {
            json.member("name", entry.first);
            json.member("count", entry.second);
            json.member("per_second", rate_of(entry.second, activity));
        });
        json.key("ranges").objects(activity.ranges, [&](const auto& entry) {
            json.member("name", entry.first);
            json.member("count", entry.second.count());
            json.member("p50_ns", entry.second.quantile(500));
            json.member("p99_ns", entry.second.quantile(990));
            json.member("max_ns", entry.second.max());
        });
        json.key("slowest").objects(activity.slowest, [&](const SlowRange& slow) {
            json.member("name", slow.name);
            json.member("duration_ns", slow.duration);
            json.member("begin_ns", slow.begin);
            json.member("pid", slow.thread->process->pid);
            json.member("tid", slow.thread->tid);
        });
        json.member("notes", screen.notes);
    });
    output.write_through("\n");
}

}  // namespace furrow::top
