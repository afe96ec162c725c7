#pragma once

#include "analysis/trackers/pass.hpp"
#include "ctf/reader/notice_printer.hpp"

namespace furrow::analysis {

/// Opens traces for a command: it shows progress and warnings while they are walked, and damage at the end.
class PassRunner {
public:
    /// Returns false if the input was damaged. `work` is not called if no trace could be read.
    static bool run(std::vector<std::filesystem::path> paths, PassOptions options, ctf::Messages messages,
                    const std::function<void(PassRunner&)>& work);

    Pass& pass() { return *pass_; }
    /// For a run that another will follow, which meets the same notices.
    void run_quietly(Observer& observer);
    /// Before anything is printed.
    void end_progress() { notices_.progress.end(); }

private:
    explicit PassRunner(ctf::Messages messages) : notices_(messages) {}

    ctf::NoticePrinter notices_;
    bool is_quiet_ = false;
    std::optional<Pass> pass_;
};

}  // namespace furrow::analysis
