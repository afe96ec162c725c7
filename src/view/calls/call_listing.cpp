#include "view/calls/call_listing.hpp"

#include "analysis/trackers/pass_runner.hpp"
#include "ctf/reader/input_guard.hpp"
#include "os/error.hpp"
#include "text/quantity.hpp"
#include "view/calls/call_printer.hpp"

namespace furrow::view {
namespace {

std::vector<std::string> find_doubts(analysis::Pass& pass) {
    std::vector<std::string> doubts;
    if (const ctf::Tally& lost = pass.losses().tally; lost.refused() > 0 || lost.lost_packets > 0)
        doubts.emplace_back(
            "the trace has lost events, so calls are missing, and may nest wrongly near the losses");
    if (pass.losses().has_gaps || pass.losses().has_paused)
        doubts.emplace_back("the trace has gaps, whose calls are missing and whose time is in no duration");
    if (pass.losses().lacks_short_calls) doubts.emplace_back("the recording has left out short calls");
    if (std::string cut = pass.describe_cut_calls(); !cut.empty()) doubts.push_back(std::move(cut));
    if (const uint64_t count = pass.calls().repairs().stray_exits; count > 0)
        doubts.push_back(text::count_of(count, "exit") + " matched no call");
    if (std::ranges::any_of(pass.threads(), [](const analysis::Thread& thread) { return !thread.tid; }))
        doubts.emplace_back("without the vtid context, the calls of several threads cannot be told apart");
    for (const symbols::Problem& problem : pass.symbolizer().problems()) {
        if (problem.kind != symbols::Problem::Kind::no_lines) doubts.push_back(problem.message);
    }
    return doubts;
}

}  // namespace

bool list_calls(const CallListingRequest& request, ctf::Messages messages) {
    analysis::PassOptions options{.search = request.search, .selection = request.selection};
    const ctf::Selection events = std::exchange(options.selection.events, {});
    const auto work = [&](analysis::Pass& pass, io::Progress& progress) {
        const Error no_calls(options.selection.is_narrow() &&
                                     pass.vocabulary().has(analysis::Role::function_entry)
                                 ? "the selection has no function calls"
                                 : "the trace has no function calls; record them with 'furrow record --call "
                                   "PATTERN', or with --functions after a build with -finstrument-functions");
        if (!pass.vocabulary().has(analysis::Role::function_entry)) throw Error(no_calls);
        ctf::refuse_to_overwrite(pass.catalog(), "--output", request.output);
        io::Output output(request.output);
        pass.look_ahead();
        if (!request.output) progress.end();
        CallPrinter printer(pass, request.limits, events, output, output.has_colour(request.colour));
        try {
            pass.run({&printer});
            printer.finish();
        } catch (const CallPrinter::OutputClosed&) {
            return;
        }
        progress.end();
        output.finish();
        for (const std::vector<std::string>& lines :
             {pass.selection_warnings(),
              ctf::Selector(events).find_misspellings(pass.catalog().event_classes()),
              printer.functions().find_misses(), find_doubts(pass)}) {
            for (const std::string& line : lines) messages.warning(line);
        }
        if (!printer.has_met_calls()) throw Error(no_calls);
    };
    return analysis::with_pass(request.paths, options, messages, work);
}

}  // namespace furrow::view
