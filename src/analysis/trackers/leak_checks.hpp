#pragma once

#include "analysis/model/processes.hpp"
#include "shm/heap_values.hpp"

namespace furrow::analysis {

/// What a process has found out about its blocks as it exited.
struct LeakCheck {
    struct Finding {
        shm::Verdict verdict = shm::Verdict::lost;
        /// Of a block that is indirectly lost: the address of the one that points to it.
        uint64_t holder = 0;
    };
    struct Outcome {
        shm::CheckObstacle obstacle = shm::CheckObstacle::none;
        /// How many findings the process has written.
        uint64_t findings = 0;
        /// The threads that could not be stopped for the check.
        uint64_t running_threads = 0;
    };

    /// It covers the blocks that were allocated before.
    std::optional<int64_t> begin;
    /// By address. A covered block without one is reachable.
    WordMap<uint64_t, Finding> findings;
    std::optional<Outcome> outcome;
};

/// Gathers the events of each process's check at exit.
class LeakChecks {
public:
    void take(const Process& process, const ctf::Event& event, const Binding& binding, int64_t time);
    /// An empty one if the process has made none.
    const LeakCheck& of(const Process& process) const;

private:
    /// By process.
    std::vector<LeakCheck> checks_;
};

}  // namespace furrow::analysis
