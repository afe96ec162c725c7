#pragma once

#include "analysis/trackers/pass.hpp"

namespace furrow::analysis {

/// What became of a block that was never freed.
struct Fate {
    shm::Verdict verdict = shm::Verdict::unchecked;
    /// Of one that is indirectly lost: the stack of the lost block that leads to it, if the trace has that.
    std::optional<StackNumber> holder = {};
    /// Of one that is suppressed: an index of PassOptions::suppressions.
    size_t suppression = 0;
};

/// After a run: joins the live blocks with their processes' checks at exit, and with the suppressions.
class Verdicts {
public:
    explicit Verdicts(Pass& pass) : pass_(pass) {}

    /// The blocks of a process come together.
    void for_each_block(const std::function<void(const Block&, const Fate&)>& visit);

    /// Why none of the process's blocks has a verdict, as a clause; empty if its check holds.
    std::string_view obstacle_of(const Process& process) const;

private:
    std::optional<size_t> suppression_of(StackNumber stack);
    Fate own_fate(const LeakCheck& check, uint64_t pointer, const Block& block) const;
    Fate suppress(Fate fate, const Block& block);
    Fate follow_holders(const Process& process, uint64_t pointer);

    Pass& pass_;
    /// By stack, once it has been looked at.
    std::vector<std::optional<std::optional<size_t>>> suppressions_;
    /// By address: the present process's blocks that follow_holders() has passed.
    WordMap<uint64_t, Fate> followed_;
};

}  // namespace furrow::analysis
