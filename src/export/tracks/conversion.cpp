#include "export/tracks/conversion.hpp"

#include "analysis/profiles.hpp"
#include "export/input_guard.hpp"
#include "export/tracks/folded.hpp"
#include "export/tracks/track_feeder.hpp"
#include "export/walks/walking.hpp"
#include "os/error.hpp"
#include "text/quantity.hpp"

namespace furrow::exports {
namespace {

using analysis::Meaning;
using Format = ConversionRequest::Format;
using Weight = ConversionRequest::Weight;

void write_tracks(Walking& walking, const ConversionRequest& request) {
    analysis::Walk& walk = walking.walk();
    Output output(request.output);
    if (request.format == Format::perfetto && output.is_terminal())
        throw UsageError("Perfetto's format is binary; name a file with -o");
    NestingSurvey survey;
    if (walk.vocabulary().has(Meaning::pair_begin) || walk.vocabulary().has(Meaning::range_push))
        walking.run_quietly(survey);
    const std::unique_ptr<TrackWriter> writer = request.format == Format::perfetto
                                                    ? perfetto_writer(output)
                                                    : chrome_writer(output, walk.span().begin);
    TrackFeeder feeder(walk, survey, *writer);
    walk.run({&feeder});
    writer->finish();
}

void write_stacks(analysis::Walk& walk, const ConversionRequest& request) {
    const bool wants_time = request.weight <= Weight::time;
    const bool wants_heap = request.weight != Weight::time;
    HeapStacks heap;
    const std::unique_ptr<analysis::Profile> profile = analysis::function_profile(walk);
    std::vector<analysis::Observer*> observers;
    if (wants_time) observers.push_back(profile.get());
    if (wants_heap) observers.push_back(&heap);
    walk.run(observers);
    analysis::Report found{.walk = &walk, .steps = analysis::TimeSteps()};
    profile->add_to(found);

    if (!found.functions && heap.sums().empty()) {
        const std::string calls =
            "build with -finstrument-functions and record with 'furrow record --functions'";
        const std::string blocks = "record with 'furrow record --memory'";
        throw Error(!wants_heap   ? "the trace has no function calls; " + calls
                    : !wants_time ? "the trace has no allocations; " + blocks
                                  : "the trace has no stacks; " + calls + ", or " + blocks);
    }
    const auto weight =
        HeapWeight(int(std::max(request.weight, Weight::allocated_bytes)) - int(Weight::allocated_bytes));
    Output output(request.output);
    write_folded(found.functions ? StackTree(*found.functions) : StackTree(walk, heap, weight, false),
                 output);
}

}  // namespace

bool convert(ConversionRequest request, Messages messages) {
    request.walk.looks_ahead = request.format != Format::folded;
    return Walking::run(request.paths, request.walk, messages, [&](Walking& walking) {
        analysis::Walk& walk = walking.walk();
        refuse_to_overwrite(walk.catalog(), "--output", request.output);
        if (request.format == Format::folded)
            write_stacks(walk, request);
        else
            write_tracks(walking, request);
        walking.end_progress();
        const ctf::Tally& lost = walk.losses().tally;
        if (lost.overwritten > 0)
            messages.warning("the trace starts in mid-run, after " +
                             text::count_of(lost.overwritten, "overwritten event"));
        if (lost.refused() > 0)
            messages.warning("the trace has lost " + text::count_of(lost.refused(), "event"));
        if (lost.lost_packets > 0)
            messages.warning("the trace has lost " + text::count_of(lost.lost_packets, "whole packet"));
        for (const symbols::Problem& problem : walk.symbolizer().problems())
            messages.warning(problem.message);
    });
}

}  // namespace furrow::exports
