#include "export/conversion.hpp"

#include "analysis/profiles/profile.hpp"
#include "analysis/trackers/pass_runner.hpp"
#include "ctf/reader/input_guard.hpp"
#include "export/stacks.hpp"
#include "export/track_feeder.hpp"
#include "os/error.hpp"

namespace furrow::exports {
namespace {

using analysis::Role;

void write_tracks(analysis::Pass& pass, TrackWriter& writer) {
    analysis::NestingSurvey survey;
    const bool has_ranges =
        pass.vocabulary().has(Role::pair_begin) || pass.vocabulary().has(Role::range_push);
    pass.look_ahead(has_ranges ? &survey : nullptr);
    TrackFeeder feeder(pass, survey, writer);
    pass.run({&feeder});
    feeder.add_profile();
    writer.finish();
}

void write_perfetto(analysis::Pass& pass, const ConversionRequest& request) {
    io::Output output(request.output);
    if (output.is_terminal()) throw UsageError("Perfetto's format is binary; name a file with -o");
    write_tracks(pass, *perfetto_writer(output));
    output.finish();
}

void write_chrome(analysis::Pass& pass, const ConversionRequest& request) {
    io::Output output(request.output);
    write_tracks(pass, *chrome_writer(output, pass.span().begin));
    output.finish();
}

struct Format {
    std::string_view name;
    void (*write)(analysis::Pass&, const ConversionRequest&);
};

constexpr Format formats[] = {{"perfetto", write_perfetto},
                              {"chrome", write_chrome},
                              {"folded", write_folded_stacks},
                              {"pprof", write_pprof_stacks}};

void warn_of_gaps(analysis::Pass& pass, ctf::Messages messages) {
    for (const std::string& line : pass.losses().tally.warnings()) messages.warning(line);
    for (const std::string& line : pass.selection_warnings()) messages.warning(line);
    for (const symbols::Problem& problem : pass.symbolizer().problems()) messages.warning(problem.message);
}

}  // namespace

std::vector<std::string> format_names() {
    std::vector<std::string> names;
    for (const Format& format : formats) names.emplace_back(format.name);
    return names;
}

bool convert(const ConversionRequest& request, ctf::Messages messages) {
    const auto work = [&](analysis::Pass& pass, io::Progress& progress) {
        ctf::refuse_to_overwrite(pass.catalog(), "--output", request.output);
        std::ranges::find(formats, request.format, &Format::name)->write(pass, request);
        progress.end();
        warn_of_gaps(pass, messages);
    };
    return analysis::with_pass(request.paths, request.pass, messages, work);
}

}  // namespace furrow::exports
