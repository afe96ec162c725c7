#pragma once

#include "analysis/walk.hpp"
#include "export/commentary.hpp"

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
    void end_progress() { commentary_.progress.end(); }

private:
    explicit Walking(Messages messages) : commentary_(messages) {}

    Commentary commentary_;
    bool is_quiet_ = false;
    std::optional<analysis::Walk> walk_;
};

}  // namespace furrow::exports
