#include "analysis/trackers/pass_runner.hpp"

namespace furrow::analysis {

bool PassRunner::run(std::vector<std::filesystem::path> paths, PassOptions options, ctf::Messages messages,
                     const std::function<void(PassRunner&)>& work) {
    PassRunner runner(messages);
    ctf::NoticePrinter& notices = runner.notices_;
    const auto take_notice = [&](const ctf::Notice& notice) {
        // Losses are for the work to sum up.
        if (!runner.is_quiet_ && !notice.is_loss()) notices.take(notice);
    };
    options.note_progress = [&](uint64_t bytes) { notices.progress.update(bytes); };
    try {
        const Pass& pass = runner.pass_.emplace(std::move(paths), std::move(options), take_notice);
        if (!pass.catalog().traces().empty()) {
            notices.progress.start(pass.catalog().bytes());
            work(runner);
        }
    } catch (...) {
        // The damage may be the reason.
        notices.report_damage();
        throw;
    }
    notices.report_damage();
    return !notices.has_damage();
}

void PassRunner::run_quietly(Observer& observer) {
    is_quiet_ = true;
    pass_->run({&observer});
    is_quiet_ = false;
}

}  // namespace furrow::analysis
