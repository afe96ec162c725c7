#include "report/printing.hpp"

#include "analysis/trackers/pass_runner.hpp"
#include "io/output.hpp"
#include "os/error.hpp"
#include "report/json/json.hpp"
#include "report/text/text.hpp"

namespace furrow::report {
namespace {

void warn(const analysis::Report& report, ctf::Messages messages) {
    for (const std::string& caveat : report.caveats) messages.warning(caveat);
    for (const symbols::Problem& problem : report.symbol_problems) messages.warning(problem.message);
}

}  // namespace

bool print_report(const Request& request, ctf::Messages messages) {
    const auto work = [&](analysis::Pass& pass, io::Progress& progress) {
        std::optional<html::Page> page;
        if (request.page) page.emplace(pass, *request.page);
        if (page) pass.look_ahead();
        const analysis::Report report =
            make_report(pass, request.subject, page ? page->observers() : analysis::Observers());
        progress.end();
        if (page) page->write(report, {request.paths, request.subject, request.pass});
        if (page || request.as_json) warn(report, messages);
        if (page && !request.as_json) return;
        io::Output output(std::nullopt);
        if (request.as_json)
            return write_json(report, !request.subject, request.max_rows.value_or(SIZE_MAX), output);
        write_text(report, {request.paths, request.subject.has_value(), request.max_rows, request.colour},
                   output);
    };
    return analysis::with_pass(request.paths, request.pass, messages, work);
}

bool has_more_than_counts(const std::filesystem::path& trace) {
    using enum analysis::Role;
    try {
        const ctf::Catalog catalog({trace}, [](const ctf::Notice&) {});
        const analysis::Vocabulary vocabulary(catalog.event_classes(), {});
        return std::ranges::any_of(std::array{allocation, function_entry, lock_result, pair_begin, range_push,
                                              range_start, thread_state},
                                   [&](analysis::Role role) { return vocabulary.has(role); });
    } catch (const Error&) {
        return false;
    }
}

}  // namespace furrow::report
