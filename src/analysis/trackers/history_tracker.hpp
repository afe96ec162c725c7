#pragma once

#include <functional>

#include "analysis/model/thread_history.hpp"
#include "analysis/trackers/coverage.hpp"

namespace furrow::analysis {

/// Turns the events of --profile into the histories of threads. Unlike the other trackers it keeps all that
/// it finds, since what explains a range may come long before or after that.
class HistoryTracker {
public:
    /// `about_to_change` is as in Processes::Listener.
    HistoryTracker(LocationTable& locations, StackTable& stacks, const Coverage& coverage,
                   std::function<void()> about_to_change)
        : locations_(locations),
          stacks_(stacks),
          coverage_(coverage),
          about_to_change_(std::move(about_to_change)) {}

    void take(const Thread& thread, const ctf::Event& event, const Binding& binding, int64_t time,
              bool is_chosen);
    /// `known` is the time for which no stream of the trace is missing.
    void finish(ctf::TimeRange known);

    const Histories& histories() const { return histories_; }

private:
    struct Usage {
        int64_t time;
        uint64_t cpu_time, blocks, preemptions;
    };
    /// What is still open of a history.
    struct Progress {
        ThreadHistory* history = nullptr;
        ThreadState state = ThreadState::unknown;
        int64_t since = 0;
        size_t stream = 0;
        /// Of the next wait.
        const std::string* target = nullptr;
        /// What the sampler has seen of blocking calls. Each has one time.
        std::vector<Wait> looks = {};
        std::optional<Usage> usage = {};
        uint64_t sampled_cpu_time = 0;
    };

    Progress& progress_of(const Thread& thread);
    StackNumber stack_of(const Thread& thread, const ctf::Event& event, const Binding& binding);
    LocationId location_of(Process& process, uint64_t frame);
    LocationId named_location(const char* name);
    void take_binary(const Process& process, const ctf::Event& event, const Binding& binding, int64_t time);
    void take_jit_symbol(Process& process, const ctf::Event& event, const Binding& binding);
    void set_state(Progress& own, ThreadState state, const ctf::Event& event, int64_t time);
    void take_usage(Progress& own, const Usage& now, const ctf::Event& event);
    bool has_gap(const Progress& own, const ctf::Event& event, ctf::TimeRange time) const;
    void assign_waits(Progress& own) const;

    LocationTable& locations_;
    StackTable& stacks_;
    const Coverage& coverage_;
    std::function<void()> about_to_change_;
    Histories histories_;
    std::map<const ThreadHistory*, Progress> progress_;
    /// By thread.
    std::vector<Progress*> known_threads_;
    std::map<std::pair<std::string, uint64_t>, uint32_t> processes_;
    /// By origin and number.
    WordMap<WordPair, const symbols::Module*> binaries_;
    /// By the id of a stack.
    WordMap<uint64_t, std::vector<uint64_t>> definitions_;
    /// By that id, and the process with the generation of its addresses.
    WordMap<WordPair, StackNumber> numbers_;
    int64_t dropped_at_ = 0;
};

}  // namespace furrow::analysis
