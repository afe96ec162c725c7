#pragma once

#include "analysis/walk.hpp"
#include "export/damage_log.hpp"
#include "export/progress.hpp"

namespace furrow::exports {

/// Opens traces for a command: it shows progress and warnings while they are walked, and damage at the end.
class Walking {
public:
    /// Returns false if the input was damaged. `work` is not called if no trace could be read.
    static bool run(std::vector<std::filesystem::path> paths, analysis::WalkOptions options,
                    Messages messages, const std::function<void(Walking&)>& work);

    analysis::Walk& walk() { return *walk_; }
    /// For a run that another will follow, which meets the same notices.
    void run_quietly(analysis::Observer& observer);
    /// Before anything is printed.
    void end_progress() { progress_.reset(); }

private:
    explicit Walking(Messages messages) : messages_(messages) {}
    void take_notice(const ctf::Notice& notice);
    void report_damage();

    Messages messages_;
    DamageLog damage_;
    bool is_quiet_ = false;
    std::optional<Progress> progress_;
    std::optional<analysis::Walk> walk_;
};

}  // namespace furrow::exports
