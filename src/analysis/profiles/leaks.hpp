#pragma once

#include "analysis/model/table.hpp"
#include "analysis/profiles/stack_groups.hpp"
#include "analysis/trackers/pass.hpp"

namespace furrow::analysis {

/// The blocks that were never freed: a part of the report of memory.
struct Leaks {
    /// Those of one verdict.
    struct Part {
        shm::Verdict verdict = shm::Verdict::lost;
        /// Largest first, with what they hold.
        std::vector<StackGroup> groups = {};
        /// Those that need a look, with merge_alike(). It lacks what the runtime keeps on purpose, and the
        /// indirectly lost blocks that count as held in a row of lost ones.
        std::vector<StackGroup> brief_groups = {};
        /// What the runtime keeps on purpose.
        Amount kept = {};
    };
    /// Why some blocks have no verdict.
    struct Obstacle {
        std::string reason;
        std::vector<const Process*> processes = {};
    };
    struct SuppressionUse {
        std::string pattern;
        Amount amount = {};
    };

    /// Whether any process's check at exit holds.
    bool is_checked = false;
    /// The threads that went on running while their processes found lost blocks.
    uint64_t running_threads = 0;
    ByVerdict totals = {};
    /// One for each stack, whatever the verdicts. Those with lost blocks come first, then those with
    /// indirectly lost ones, and the runtime's last. Within that, the largest are first.
    std::vector<StackGroup> groups;
    /// In the order of shm::Verdict.
    std::vector<Part> parts;
    std::vector<Obstacle> obstacles;
    /// In the order of PassOptions::suppressions.
    std::vector<SuppressionUse> suppressions;
};

/// After a run.
Leaks find_leaks(Pass& pass);

/// `groups` has the columns of any StackGroup.
Schema<Leaks> leaks_schema(Schema<StackGroup> groups);

}  // namespace furrow::analysis
