#include "view/info.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "analysis/model/sorting.hpp"
#include "ctf/reader/summary.hpp"
#include "ctf/reader/time_span.hpp"
#include "io/json_writer.hpp"
#include "text/printable.hpp"
#include "text/quantity.hpp"
#include "view/lines/time_text.hpp"

namespace furrow::view {
namespace {

using text::format_count;

/// More streams would scroll the summary off the screen; the JSON has them all.
constexpr size_t max_rows = 32;

struct Info {
    const ctf::Catalog& catalog;
    std::optional<ctf::TimeRange> span = {};
    bool has_counts = false;
    ctf::Tally total = {};
    /// By Stream::number.
    std::vector<ctf::Tally> streams = {};
    /// The most frequent first.
    std::vector<std::pair<std::string, uint64_t>> names = {};
};

std::optional<std::string> tracer_of(const ctf::TraceClass& trace) {
    if (const auto version = trace.environment_text("furrow_version")) return "Furrow " + *version;
    std::optional<std::string> name = trace.environment_text("tracer_name");
    const char* separator = " ";
    for (const char* part : {"tracer_major", "tracer_minor", "tracer_patchlevel", "tracer_patch"}) {
        if (const auto number = trace.environment_text(part); name && number)
            *name += std::exchange(separator, ".") + *number;
    }
    return name;
}

std::optional<std::string> host_of(const ctf::TraceClass& trace) {
    const std::optional<std::string> name = trace.environment_text("hostname");
    return name ? name : trace.environment_text("host");
}

std::optional<std::string> format_of(const ctf::TraceClass& trace) {
    return trace.format == ctf::Format::ctf_2 ? "CTF 2" : "CTF 1.8";
}

using Property = std::optional<std::string> (*)(const ctf::TraceClass&);

/// The different values that the traces have, joined.
std::optional<std::string> gather(const ctf::Catalog& catalog, Property property) {
    std::set<std::string> seen;
    std::optional<std::string> joined;
    for (const ctf::Trace* trace : catalog.traces()) {
        const std::optional<std::string> value = property(trace->layout->type);
        if (value && seen.insert(*value).second) joined = joined ? *joined + ", " + *value : *value;
    }
    return joined;
}

void write_tally(io::JsonWriter& json, const ctf::Tally& tally) {
    json.member("events", tally.events);
    json.member("discarded", tally.discarded);
    json.member("overwritten", tally.overwritten);
    json.member("lost_packets", tally.lost_packets);
    json.member("has_unknown_losses", tally.has_unknown_losses);
}

void write_trace(io::JsonWriter& json, const ctf::Trace& trace) {
    const ctf::TraceClass& type = trace.layout->type;
    json.member("path", trace.folder.string());
    json.member("format", format_of(type));
    json.member_or_null("uuid", type.uuid ? ctf::format_uuid(*type.uuid) : "");
    json.member("tracer", tracer_of(type));
    json.member("host", host_of(type));
    // The keys are sorted, and of two entries with one name the later one counts.
    std::map<std::string_view, const ctf::EnvironmentEntry*> environment;
    for (const ctf::EnvironmentEntry& entry : type.environment) environment[entry.name] = &entry;
    json.key("environment").object([&] {
        for (const auto& [name, entry] : environment) {
            json.escaped_key(name);
            std::visit([&](const auto& value) { json.value(value); }, entry->value);
        }
    });
}

void write_info(io::JsonWriter& json, const Info& info, bool is_damaged) {
    const ctf::Catalog& catalog = info.catalog;
    if (info.has_counts) write_tally(json, info.total);
    json.member("begin_ns", info.span ? std::optional(info.span->begin) : std::nullopt);
    json.member("end_ns", info.span ? std::optional(info.span->end) : std::nullopt);
    json.member("bytes", catalog.bytes());
    json.member("damaged", is_damaged);
    json.member("tracer", gather(catalog, tracer_of));
    json.member("host", gather(catalog, host_of));
    if (info.has_counts) {
        json.key("event_counts").object([&] {
            for (const auto& [name, count] : info.names) json.escaped_key(name).value(count);
        });
    }
    json.key("traces").objects(catalog.traces(), [&](const ctf::Trace* trace) { write_trace(json, *trace); });
    json.key("streams").objects(catalog.streams(), [&](const auto& stream) {
        json.key("files").array([&] {
            for (const ctf::StreamFile* file : stream->files) json.value(file->path.string());
        });
        json.member("class_id", stream->class_id);
        json.member("id", stream->id);
        json.member("bytes", stream->bytes());
        if (info.has_counts) write_tally(json, info.streams[stream->number]);
    });
}

std::string describe_losses(const ctf::Tally& tally) {
    std::string text;
    const auto add = [&](const std::string& loss) { text += (text.empty() ? "" : ", ") + loss; };
    if (tally.overwritten > 0) add(text::count_of(tally.overwritten, "event") + " overwritten");
    if (tally.refused() > 0) add(text::count_of(tally.refused(), "event") + " discarded");
    if (tally.lost_packets > 0) add(text::count_of(tally.lost_packets, "packet") + " lost");
    if (tally.has_unknown_losses) add("perhaps events before the first packet");
    return text;
}

std::string stream_table(const Info& info, const std::vector<std::filesystem::path>& roots) {
    std::vector<const ctf::Stream*> streams;
    for (const auto& stream : info.catalog.streams()) streams.push_back(stream.get());
    if (streams.empty()) return "";
    if (streams.size() > max_rows) analysis::sort_descending(streams, std::mem_fn(&ctf::Stream::bytes));
    const auto count_cell = [&](const std::string& cell) {
        return info.has_counts ? fmt::format("{:>13}  ", cell) : "";
    };
    std::string text = fmt::format("\n{}{:>10}  Stream\n", count_cell("Events"), "Size");
    for (size_t row = 0; row < std::min(streams.size(), max_rows); ++row) {
        const ctf::Stream& stream = *streams[row];
        const ctf::Tally& tally = info.streams[stream.number];
        const std::filesystem::path& path = stream.files[0]->path;
        const std::string losses = describe_losses(tally);
        text += fmt::format(
            "{}{:>10}  {}{}{}\n", count_cell(format_count(tally.events)), text::format_size(stream.bytes()),
            text::printable((roots.size() == 1 ? path.lexically_proximate(roots[0]) : path).string()),
            stream.files.size() > 1 ? " and " + text::count_of(stream.files.size() - 1, "more file") : "",
            losses.empty() ? "" : " (" + losses + ")");
    }
    if (streams.size() > max_rows)
        text += "and " + text::count_of(streams.size() - max_rows, "smaller stream") + "; --json lists all\n";
    return text;
}

std::string as_text(const Info& info, const std::vector<std::filesystem::path>& roots) {
    const ctf::Catalog& catalog = info.catalog;
    std::string text;
    const auto line = [&](std::string_view label, const std::optional<std::string>& value) {
        if (value) text += fmt::format("{:<10}{}\n", label, text::printable(*value));
    };
    for (const std::filesystem::path& root : roots) line("Trace:", root.string());
    const size_t folders = catalog.traces().size();
    line("Format:", gather(catalog, format_of).value_or("") +
                        (folders > 1 ? ", in " + text::count_of(folders, "folder") : ""));
    line("Tracer:", gather(catalog, tracer_of));
    line("Host:", gather(catalog, host_of));
    if (info.span) {
        const TextStyle style{.clock = TextStyle::Clock::date};
        const uint64_t duration =
            static_cast<uint64_t>(info.span->end) - static_cast<uint64_t>(info.span->begin);
        line("Begin:", format_time(info.span->begin, style));
        line("End:", format_time(info.span->end, style));
        line("Duration:", fmt::format("{}.{:09} s", duration / 1'000'000'000, duration % 1'000'000'000));
    }
    line("Size:",
         text::format_size(catalog.bytes()) + " in " + text::count_of(catalog.streams().size(), "stream"));
    if (info.has_counts) {
        const std::string losses = describe_losses(info.total);
        line("Events:", format_count(info.total.events));
        line("Losses:", losses.empty() ? "none" : losses);
    }
    if (!info.names.empty()) text += fmt::format("\n{:>13}  Name\n", "Events");
    for (const auto& [name, count] : info.names)
        text += fmt::format("{:>13}  {}\n", format_count(count),
                            name.empty() ? "<unknown>" : text::printable(name));
    return text + stream_table(info, roots);
}

}  // namespace

bool print_info(const InfoRequest& request, ctf::Messages messages) {
    ctf::NoticePrinter notices(messages);
    std::vector<ctf::Tally> tallies;
    const ctf::Catalog catalog(request.paths, [&](const ctf::Notice& notice) {
        if (notice.is_loss())
            tallies[notice.stream->number].add(notice);
        else
            notices.take(notice);
    });
    tallies.resize(catalog.streams().size());

    Info info{.catalog = catalog, .has_counts = request.counts};
    if (request.counts) {
        notices.progress.start(catalog.bytes());
        const ctf::EventCounts counts =
            ctf::count_events(catalog, [&](uint64_t bytes) { notices.progress.update(bytes); });
        notices.progress.end();
        info.span = counts.span;
        info.names.assign(counts.by_name.begin(), counts.by_name.end());
        analysis::sort_descending(info.names, [](const auto& name) { return name.second; });
        for (size_t stream = 0; stream < tallies.size(); ++stream) {
            tallies[stream].events = counts.by_stream[stream];
            info.total.add(tallies[stream]);
        }
    } else {
        info.span = ctf::find_time_span(catalog);
    }
    info.streams = std::move(tallies);

    if (!catalog.traces().empty()) {
        io::Output output(std::nullopt);
        io::JsonWriter json(io::readable_json, output);
        if (request.as_json) json.object([&] { write_info(json, info, notices.has_damage()); });
        output.buffer().append(request.as_json ? "\n" : as_text(info, request.paths));
        output.flush();
    }
    notices.report_damage();
    return !notices.has_damage();
}

}  // namespace furrow::view
