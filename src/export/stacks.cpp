#include "export/stacks.hpp"

#include "analysis/profiles/flame_graph.hpp"
#include "analysis/profiles/profile.hpp"
#include "analysis/trackers/verdicts.hpp"
#include "export/folded.hpp"
#include "export/pprof.hpp"
#include "os/error.hpp"

namespace furrow::exports {
namespace {

using Weight = ConversionRequest::Weight;

/// Runs the pass for a weight, and settles which one that is if the user has left it open.
class StackSums final : analysis::Observer {
public:
    StackSums(analysis::Pass& pass, Weight wanted, bool takes_calls) {
        const auto wants = [&](Weight first, Weight last) {
            return wanted == Weight::whichever || (wanted >= first && wanted <= last);
        };
        analysis::Observers observers;
        profile_ = analysis::function_profile(pass);
        if (takes_calls && wants(Weight::time, Weight::time)) observers.push_back(profile_.get());
        if (wants(Weight::allocated_bytes, Weight::lost_bytes)) observers.push_back(&heap);
        if (wants(Weight::cpu, Weight::off_cpu)) observers.push_back(this);
        pass.run(observers);
        functions = profile_->finish();
        const bool has_profile = !pass.histories().threads.empty();
        if (!functions && heap.sums().empty() && !has_profile) refuse(wanted, takes_calls);
        weight = wanted != Weight::whichever ? wanted
                 : functions                 ? Weight::time
                 : !heap.sums().empty()      ? Weight::allocated_bytes
                                             : Weight::cpu;
        if (weight == Weight::lost_bytes) add_lost_blocks(pass);
        stacks.emplace(finder_.emplace(pass));
        for (const analysis::ThreadHistory& history : pass.histories().threads) {
            if (weight == Weight::cpu) stacks->add_samples(history, pass.span());
            if (weight == Weight::off_cpu) stacks->add_off_cpu(history, pass.span());
        }
    }

    Weight weight;
    std::optional<analysis::Table> functions;
    analysis::HeapStacks heap;
    std::optional<analysis::WeightedStacks> stacks;

    analysis::HeapWeight heap_weight() const {
        return analysis::HeapWeight(int(weight) - int(Weight::allocated_bytes));
    }

private:
    analysis::Topics topics() const override { return {.histories = true}; }

    void add_lost_blocks(analysis::Pass& pass) {
        const analysis::Verdicts verdicts(pass);
        const auto is_checked = [&](const analysis::Process& each) {
            return verdicts.obstacle_of(each).empty();
        };
        if (std::ranges::none_of(pass.processes(), is_checked))
            throw Error("no block is known to be lost or reachable, because " +
                        std::string(verdicts.obstacle_of(pass.processes().back())) +
                        "; --weight leaked has all that were never freed");
        heap.add_lost_blocks(pass);
    }

    [[noreturn]] static void refuse(Weight wanted, bool takes_calls) {
        const std::string calls = takes_calls ? "record with 'furrow record --call PATTERN', or with "
                                                "--functions after a build with -finstrument-functions"
                                              : "export function calls with --to folded";
        const std::string blocks = "record with 'furrow record --memory'";
        const std::string samples = "record with 'furrow record --profile'";
        throw Error(wanted == Weight::whichever
                        ? "the trace has no stacks; " + samples + ", or " + calls + ", or " + blocks
                    : wanted == Weight::time ? "the trace has no function calls; " + calls
                    : wanted < Weight::cpu   ? "the trace has no allocations; " + blocks
                                             : "the trace has no profile; " + samples);
    }

    std::unique_ptr<analysis::Profile> profile_;
    std::optional<analysis::CauseFinder> finder_;
};

}  // namespace

void write_folded_stacks(analysis::Pass& pass, const ConversionRequest& request) {
    const StackSums sums(pass, request.weight, true);
    io::Output output(request.output);
    write_folded(sums.weight == Weight::time ? analysis::FlameGraph((*sums.functions)[0])
                 : sums.weight < Weight::cpu
                     ? analysis::FlameGraph(pass, sums.heap, sums.heap_weight(), false)
                     : analysis::FlameGraph(*sums.stacks),
                 output);
    output.finish();
}

void write_pprof_stacks(analysis::Pass& pass, const ConversionRequest& request) {
    if (request.weight == Weight::time)
        throw UsageError("--weight time is not supported with --to pprof; use --to folded");
    const StackSums sums(pass, request.weight, false);
    PprofProfile profile;
    if (sums.weight < Weight::cpu) {
        profile = {{{"alloc_space", "bytes"}, {"alloc_objects", "count"}, {"inuse_space", "bytes"}},
                   size_t(sums.heap_weight())};
        if (sums.weight == Weight::lost_bytes) profile.types.push_back({"lost_space", "bytes"});
        for (analysis::StackNumber stack = 0; stack < sums.heap.sums().size(); ++stack) {
            if (const auto& values = sums.heap.sums()[stack]; values != analysis::HeapStacks::Sums{})
                profile.stacks.push_back(
                    {pass.frames_of_stack(stack), {values.begin(), values.begin() + profile.types.size()}});
        }
    } else {
        const bool is_on = sums.weight == Weight::cpu;
        profile = {{{is_on ? "samples" : "contentions", "count"}, {is_on ? "cpu" : "delay", "nanoseconds"}},
                   1};
        for (const analysis::WeightedStacks::Entry& entry : sums.stacks->entries())
            profile.stacks.push_back({entry.frames, {entry.count, entry.time}});
    }
    io::Output output(request.output);
    if (output.is_terminal()) throw UsageError("pprof's format is binary; name a file with -o");
    write_pprof(profile, pass.span(), output);
    output.finish();
}

}  // namespace furrow::exports
