#include "export/walks/walking.hpp"

namespace furrow::exports {

bool Walking::run(std::vector<std::filesystem::path> paths, analysis::WalkOptions options, Messages messages,
                  const std::function<void(Walking&)>& work) {
    Walking walking(messages);
    options.note_progress = [&](uint64_t bytes) { walking.progress_->update(bytes); };
    try {
        const analysis::Walk& walk =
            walking.walk_.emplace(std::move(paths), std::move(options),
                                  [&](const ctf::Notice& notice) { walking.take_notice(notice); });
        if (!walk.catalog().traces().empty()) {
            walking.progress_.emplace(walk.catalog().bytes());
            work(walking);
        }
    } catch (...) {
        // The damage may be the reason.
        walking.report_damage();
        throw;
    }
    walking.report_damage();
    return !walking.damage_.has_damage();
}

void Walking::run_quietly(analysis::Observer& observer) {
    is_quiet_ = true;
    walk_->run({&observer});
    is_quiet_ = false;
}

void Walking::take_notice(const ctf::Notice& notice) {
    // Losses are for the work to sum up.
    if (is_quiet_) return;
    if (notice.kind == ctf::Notice::Kind::damage) damage_.add(describe(notice, ctf::format_seconds));
    if (notice.kind != ctf::Notice::Kind::warning) return;
    if (progress_) progress_->erase();
    messages_.warning(describe(notice, ctf::format_seconds));
}

void Walking::report_damage() {
    end_progress();
    for (const std::string& line : damage_.take()) messages_.error(line);
}

}  // namespace furrow::exports
