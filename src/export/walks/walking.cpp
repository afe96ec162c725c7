#include "export/walks/walking.hpp"

namespace furrow::exports {

bool Walking::run(std::vector<std::filesystem::path> paths, analysis::WalkOptions options, Messages messages,
                  const std::function<void(Walking&)>& work) {
    Walking walking(messages);
    Commentary& commentary = walking.commentary_;
    const auto take_notice = [&](const ctf::Notice& notice) {
        // Losses are for the work to sum up.
        if (!walking.is_quiet_ && !notice.is_loss()) commentary.take(notice);
    };
    options.note_progress = [&](uint64_t bytes) { commentary.progress.update(bytes); };
    try {
        const analysis::Walk& walk = walking.walk_.emplace(std::move(paths), std::move(options), take_notice);
        if (!walk.catalog().traces().empty()) {
            commentary.progress.start(walk.catalog().bytes());
            work(walking);
        }
    } catch (...) {
        // The damage may be the reason.
        commentary.report_damage();
        throw;
    }
    commentary.report_damage();
    return !commentary.has_damage();
}

void Walking::run_quietly(analysis::Observer& observer) {
    is_quiet_ = true;
    walk_->run({&observer});
    is_quiet_ = false;
}

}  // namespace furrow::exports
