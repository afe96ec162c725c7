#include "pack/packing.hpp"

#include "analysis/trackers/pass.hpp"
#include "ctf/reader/input_guard.hpp"
#include "os/error.hpp"
#include "pack/archive_writer.hpp"
#include "pack/file_splitter.hpp"
#include "pack/symbol_survey.hpp"

namespace furrow::pack {

Packed pack(const PackRequest& request, ctf::Messages messages) {
    ctf::NoticePrinter notices(messages);
    // The trace is read twice: for its addresses, which is quick, and for its bytes.
    constexpr uint64_t survey_share = 5;
    analysis::Pass pass(
        request.paths,
        {.search = request.search,
         .note_progress = [&](uint64_t bytes) { notices.progress.update(bytes / survey_share); }},
        [&](const ctf::Notice& notice) {
            if (!notice.is_loss()) notices.take(notice);
        });
    const std::vector<ctf::TraceFile> files = pass.catalog().files();
    if (files.empty()) {
        notices.report_damage();
        throw Error("there is nothing that can be packed");
    }
    ctf::refuse_to_overwrite(pass.catalog(), "--output", request.output);
    io::Output output(request.output);
    if (output.is_terminal()) throw UsageError("a packed trace is binary; name a file with -o");
    notices.progress.start(pass.catalog().bytes());
    const std::string symbols = survey_symbols(pass);

    Packed result;
    ArchiveWriter writer(output);
    const FrameSink take = [&](ctf::packed::SplitFrame frame) {
        result.original_size += frame.bytes.size();
        const uint64_t total = pass.catalog().bytes();
        notices.progress.update(total / survey_share +
                                std::min(result.original_size, total) / survey_share * (survey_share - 1));
        writer.add(std::move(frame));
    };
    for (const ctf::TraceFile& file : files) {
        writer.start_member(file.name, file.file.size);
        result.events += split_file(file, take);
    }
    if (!symbols.empty()) {
        writer.start_member(std::string(ctf::packed::symbols_name), symbols.size());
        split_bytes(symbols, [&](ctf::packed::SplitFrame frame) { writer.add(std::move(frame)); });
    }
    result.size = writer.finish();
    output.sync();
    output.finish();
    for (const symbols::Problem& problem : pass.symbolizer().problems()) {
        using Kind = symbols::Problem::Kind;
        if (problem.kind == Kind::missing || problem.kind == Kind::stale || problem.kind == Kind::unused)
            notices.warn(problem.message);
    }
    notices.report_damage();
    result.is_damaged = notices.has_damage();
    return result;
}

}  // namespace furrow::pack
