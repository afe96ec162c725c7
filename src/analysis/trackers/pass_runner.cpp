#include "analysis/trackers/pass_runner.hpp"

#include <fmt/core.h>

#include "ctf/reader/time_span.hpp"
#include "os/error.hpp"
#include "text/quantity.hpp"

namespace furrow::analysis {
namespace {

std::string describe_missed_window(const ctf::Catalog& catalog) {
    const ctf::TimeRange span = ctf::find_time_span(catalog).value_or(ctf::TimeRange{0, 0});
    return fmt::format("the time range is outside the trace, whose events are from {} to {}, which is +{}",
                       ctf::format_seconds(span.begin), ctf::format_seconds(span.end),
                       text::format_duration(elapsed(span.begin, span.end)));
}

}  // namespace

bool with_pass(std::vector<std::filesystem::path> paths, PassOptions options, ctf::Messages messages,
               const std::function<void(Pass&, io::Progress&)>& work) {
    ctf::NoticePrinter notices(messages);
    const auto take_notice = [&](const ctf::Notice& notice) {
        // The command sums up the losses itself.
        if (!notice.is_loss()) notices.take(notice);
    };
    options.note_progress = [&](uint64_t bytes) { notices.progress.update(bytes); };
    try {
        Pass pass(std::move(paths), std::move(options), take_notice);
        if (pass.span().begin > pass.span().end) throw Error(describe_missed_window(pass.catalog()));
        if (!pass.catalog().traces().empty()) {
            notices.progress.start(pass.catalog().bytes());
            work(pass, notices.progress);
        }
    } catch (...) {
        // The damage may be the reason.
        notices.report_damage();
        throw;
    }
    notices.report_damage();
    return !notices.has_damage();
}

}  // namespace furrow::analysis
