#include "analysis/trackers/pass_runner.hpp"

namespace furrow::analysis {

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
