#include "report/json/json.hpp"

namespace furrow::report {
namespace {

using analysis::Distribution;
using analysis::Type;
using io::JsonWriter;
using symbols::Frame;

/// Four bars for each doubling.
constexpr unsigned histogram_fineness = 2;

void write_process(JsonWriter& json, const analysis::Process& process) {
    json.member("pid", process.pid);
    json.member("pid_ns", process.pid_namespace);
    json.member_or_null("process", process.name);
    json.member_or_null("host", process.host);
}

void write_thread(JsonWriter& json, const analysis::Thread& thread) {
    write_process(json, *thread.process);
    json.member("tid", thread.tid);
    json.member_or_null("thread", thread.name);
}

void write_source(JsonWriter& json, const Frame& frame) {
    json.member_or_null("file", frame.file);
    json.member("line", frame.line == 0 ? std::nullopt : std::optional(frame.line));
    json.member_or_null("binary", frame.binary);
    json.member("address", frame.address);
}

void write_frame(JsonWriter& json, const Frame* frame) {
    static const Frame unknown;
    json.member_or_null("function", frame != nullptr ? frame->name() : "");
    write_source(json, frame != nullptr ? *frame : unknown);
    json.member("inlined", frame != nullptr && frame->is_inlined);
}

void write_histogram(JsonWriter& json, const Distribution& durations) {
    json.objects(durations.histogram(histogram_fineness), [&](const Distribution::Bar& bar) {
        json.member("min_ns", bar.min);
        json.member("max_ns", bar.max);
        json.member("count", bar.count);
    });
}

void write_fields(JsonWriter& json, const analysis::FieldValues& fields) {
    json.object([&] {
        for (const auto& field : fields)
            std::visit([&](const auto& value) { json.escaped_key(field.first).value(value); }, field.second);
    });
}

void write_list(JsonWriter& json, const analysis::Table& table, size_t count, size_t max_rows) {
    json.array([&] {
        for (size_t index = 0; index < std::min(table.size(), count); ++index)
            json.object([&] { write_members(json, table[index], max_rows); });
    });
}

/// A process, a thread, a function, and a frame under the key "function" have several keys of their own,
/// which become members of the row.
void write_cell(JsonWriter& json, const analysis::Column& column, const analysis::Value& value,
                size_t max_rows) {
    const std::string_view key = column.key;
    if (std::holds_alternative<std::monostate>(value)) return json.member(key, std::nullopt);
    switch (column.type) {
        case Type::flag: return json.member(key, std::get<bool>(value));
        case Type::number:
        case Type::count:
        case Type::bytes:
        case Type::duration: return json.member(key, std::get<uint64_t>(value));
        case Type::time: return json.member(key, std::get<int64_t>(value));
        case Type::real:
        case Type::rate: return json.member(key, std::get<double>(value));
        case Type::text: return json.member(key, std::get<std::string>(value));
        case Type::series: return json.member(key, std::get<std::vector<uint64_t>>(value));
        case Type::process: return write_process(json, *std::get<const analysis::Process*>(value));
        case Type::thread: return write_thread(json, *std::get<const analysis::Thread*>(value));
        case Type::function:
            json.member("name", std::get<const Frame*>(value)->name());
            return write_source(json, *std::get<const Frame*>(value));
        case Type::frame:
            if (key == "function") return write_frame(json, std::get<const Frame*>(value));
            return json.key(key).object([&] { write_frame(json, std::get<const Frame*>(value)); });
        case Type::stack:
            return json.key(key).objects(std::get<symbols::Frames>(value),
                                         [&](const Frame* frame) { write_frame(json, frame); });
        case Type::histogram: return write_histogram(json.key(key), *std::get<const Distribution*>(value));
        case Type::fields: return write_fields(json.key(key), *std::get<const analysis::FieldValues*>(value));
        case Type::list:
            return write_list(json.key(key), std::get<analysis::Table>(value), max_rows, max_rows);
        case Type::whole_list:
            return write_list(json.key(key), std::get<analysis::Table>(value), SIZE_MAX, max_rows);
        case Type::record:
            if (const auto& table = std::get<analysis::Table>(value); !table.empty())
                json.key(key).object([&] { write_members(json, table[0], max_rows); });
            return;
    }
}

void write_trace(JsonWriter& json, const analysis::Report& report, size_t max_rows) {
    const analysis::Pass& pass = *report.pass;
    const analysis::Losses& losses = pass.losses();
    json.member("begin_ns", pass.span().begin);
    json.member("end_ns", pass.span().end);
    json.member("step_ns", analysis::TimeSteps(pass.span()).length());
    json.member("event_count", report.event_count);
    json.member("discarded", losses.tally.discarded);
    json.member("overwritten", losses.tally.overwritten);
    json.member("lost_packets", losses.tally.lost_packets);
    json.member("has_unknown_losses", losses.tally.has_unknown_losses);
    json.member("damaged", losses.is_damaged);
    json.member("starts_in_mid_run", losses.whole_from.has_value());
    const std::span problems(report.symbol_problems);
    json.key("warnings").array([&] {
        for (const std::string& caveat : report.caveats) json.value(caveat);
        for (const symbols::Problem& problem : problems) json.value(problem.message);
    });
    json.key("binary_problems")
        .objects(problems.first(std::min(problems.size(), max_rows)), [&](const symbols::Problem& problem) {
            constexpr std::string_view kinds[] = {"unmapped", "missing", "stale",      "stripped",
                                                  "no_lines", "unused",  "unverified", "incomplete"};
            json.member("kind", kinds[size_t(problem.kind)]);
            json.member_or_null("binary", problem.binary);
        });
}

}  // namespace

void write_members(JsonWriter& json, const analysis::Row& row, size_t max_rows) {
    for (const analysis::Column& column : row.columns()) {
        if (column.visibility == analysis::Visibility::all) write_cell(json, column, row[column], max_rows);
    }
}

void write_json(const analysis::Report& report, bool nests_sections, size_t max_rows, io::Output& output) {
    JsonWriter json({io::JsonDialect::ascii_script}, output);
    json.object([&] {
        write_trace(json, report, max_rows);
        for (const analysis::Section& section : report.sections) {
            const auto write = [&] { write_members(json, section.result[0], max_rows); };
            nests_sections ? json.key(analysis::subject_names[size_t(section.subject)]).object(write)
                           : write();
        }
    });
    output.write_through("\n");
}

}  // namespace furrow::report
