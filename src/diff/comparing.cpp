#include "diff/comparing.hpp"

#include <fmt/core.h>

#include <cmath>

#include "analysis/trackers/pass_runner.hpp"
#include "ctf/reader/input_guard.hpp"
#include "diff/page.hpp"
#include "diff/wording.hpp"
#include "io/json_writer.hpp"
#include "os/error.hpp"
#include "report/text/printer.hpp"
#include "text/quantity.hpp"

namespace furrow::diff {
namespace {

using report::Heading;
using report::Tone;

bool fails(const Request& request, const Change& change) {
    return request.limit && change.exceeds(*request.limit);
}

void print_subject(report::Printer& printer, const Request& request, const Comparison& comparison,
                   analysis::Subject subject) {
    std::vector<report::Line> lines;
    size_t count = 0;
    for (const Change& change : comparison.changes) {
        if (change.measure->subject != subject) continue;
        // What fails the gate is always shown.
        if (++count > printer.shown(SIZE_MAX, 15) && !fails(request, change)) continue;
        const Tone tone = !change.measure->is_cost       ? Tone::plain
                          : change.after > change.before ? Tone::alarm
                                                         : Tone::accent;
        const bool is_function = change.frame != nullptr;
        lines.push_back({{format_growth(change), tone},
                         format_value(change.before, change.measure->unit),
                         format_value(change.after, change.measure->unit),
                         change.measure->title,
                         {is_function ? printer.function(change.frame) : name_of(change), Tone::strong},
                         source_of(change),
                         {fails(request, change) ? "above the limit" : "", Tone::alarm}});
    }
    printer.title(title_of(subject));
    const size_t shown = lines.size();
    if (shown != 0)
        printer.table({{"Change"},
                       {"Before"},
                       {"After"},
                       {"Figure", Heading::plain},
                       {"Of", Heading::name},
                       {"Source", Heading::plain},
                       {"", Heading::plain}},
                      std::move(lines));
    printer.rest(count, shown, "change");
    if (const std::string rest = describe_rest(comparison, subject); !rest.empty()) printer.paragraph(rest);
}

void write_text(const Request& request, const Comparison& comparison, const analysis::Report& after,
                io::Output& output) {
    report::Printer printer(after, report::Printer::Settings::of(output, request.colour, request.max_rows),
                            output, {});
    printer.line(
        {"From ", {request.before.string(), Tone::strong}, " to ", {request.after.string(), Tone::strong}});
    for (const analysis::Subject subject : comparison.subjects)
        print_subject(printer, request, comparison, subject);
}

void write_json(const Request& request, const Comparison& comparison, io::Output& output) {
    io::JsonWriter json(io::readable_json, output);
    const auto whole = [](std::optional<double> value) {
        return value ? std::optional(static_cast<uint64_t>(std::min(std::round(*value), 1.8e19)))
                     : std::nullopt;
    };
    json.object([&] {
        json.key("compared").array([&] {
            for (const analysis::Subject subject : comparison.subjects)
                json.value(analysis::subject_names[size_t(subject)]);
        });
        json.key("changes").objects(comparison.changes, [&](const Change& change) {
            json.member("report", analysis::subject_names[size_t(change.measure->subject)]);
            json.member("figure", change.measure->key);
            json.member_or_null("name", change.name);
            json.member_or_null("source", source_of(change));
            json.member("before", whole(change.before));
            json.member("after", whole(change.after));
            json.member("growth_percent", change.growth ? std::optional(100 * *change.growth) : std::nullopt);
            json.member("above_limit", fails(request, change));
        });
        json.member("warnings", comparison.warnings);
    });
    output.write_through("\n");
}

/// Returns how many figures are above the limit.
size_t present(const Request& request, const Side& before, const Side& after, ctf::Messages messages) {
    const Comparison comparison = compare(before.report, after.report);
    for (const std::string& warning : comparison.warnings) messages.warning(warning);
    if (!comparison.has_common_figures)
        throw Error(
            "the two traces have no ranges, functions, profile, memory or locks in common; record both with "
            "the same options");
    if (request.page) {
        io::Output page(request.page == "-" ? std::nullopt : request.page);
        write_page(comparison, before, after, page);
        page.finish();
    }
    if (request.page != "-") {
        io::Output output(std::nullopt);
        request.as_json ? write_json(request, comparison, output)
                        : write_text(request, comparison, after.report, output);
        output.flush();
    }
    return static_cast<size_t>(std::ranges::count_if(
        comparison.changes, [&](const Change& change) { return fails(request, change); }));
}

/// Returns false if the trace is damaged.
bool with_side(const Request& request, const std::filesystem::path& path, ctf::Messages messages,
               const std::function<void(const Side&)>& work) {
    return analysis::with_pass(
        {path}, request.pass, messages, [&](analysis::Pass& pass, io::Progress& progress) {
            ctf::refuse_to_overwrite(pass.catalog(), "--html", request.page);
            analysis::HeapStacks heap;
            const analysis::Report report = make_report(
                pass, std::nullopt, request.page ? analysis::Observers{&heap} : analysis::Observers());
            progress.end();
            work({path, pass, report, heap});
        });
}

}  // namespace

Outcome print_changes(const Request& request, ctf::Messages messages) {
    size_t failures = 0;
    bool is_after_whole = false;
    const bool is_before_whole = with_side(request, request.before, messages, [&](const Side& before) {
        is_after_whole = with_side(request, request.after, messages, [&](const Side& after) {
            failures = present(request, before, after, messages);
        });
    });
    if (failures != 0)
        messages.error(fmt::format("{} grown by more than {:g}%",
                                   text::count_of(failures, "figure") + (failures == 1 ? " has" : " have"),
                                   100 * request.limit.value_or(0)));
    return {!is_before_whole || !is_after_whole, failures != 0};
}

}  // namespace furrow::diff
