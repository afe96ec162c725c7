#include "analysis/trackers/verdicts.hpp"

namespace furrow::analysis {

using shm::Verdict;

namespace {

std::string_view describe_obstacle(shm::CheckObstacle obstacle) {
    using enum shm::CheckObstacle;
    switch (obstacle) {
        case none: return "";
        case late_start: return "the recording began after the process had started";
        case sampling: return "allocations were sampled";
        case sandbox: return "a seccomp filter ruled out the check at exit";
        case no_memory: return "there was no memory for the check at exit";
        case no_proc: return "the check at exit could not read /proc";
        case other_checker: return "the process ran under a sanitizer or Valgrind";
    }
    return "the check at exit failed";
}

}  // namespace

std::string_view Verdicts::obstacle_of(const Process& process) const {
    constexpr std::string_view losses_text = "events are missing";
    const LeakCheck& check = pass_.heap().checks().of(process);
    if (check.outcome && check.outcome->obstacle != shm::CheckObstacle::none)
        return describe_obstacle(check.outcome->obstacle);
    if (pass_.heap().sampling_interval() != 0 && !check.outcome)
        return describe_obstacle(shm::CheckObstacle::sampling);
    if (!pass_.vocabulary().has(Role::leak_check_end)) return "the trace has no check at exit";
    if (!process.pid) return "the trace has no process ids";
    const Losses& losses = pass_.losses();
    if (losses.tally.refused() + losses.tally.lost_packets > 0 || losses.is_damaged || losses.has_gaps ||
        losses.has_paused || !pass_.vocabulary().has(Role::release))
        return losses_text;
    if (!check.outcome) {
        return process.has_ended    ? "the process was killed, or called _exit() or exec()"
               : pass_.is_end_cut() ? "the selection ends before the process does"
                                    : "the process was killed, called _exit(), or outlasted the recording";
    }
    return check.begin && check.findings.size() == check.outcome->findings ? "" : losses_text;
}

std::optional<size_t> Verdicts::suppression_of(StackNumber stack) {
    const std::vector<symbols::Suppression>& all = pass_.options().suppressions;
    if (all.empty()) return std::nullopt;
    auto& known = element(suppressions_, stack);
    if (!known) {
        const symbols::Frames frames = pass_.frames_of_stack(stack);
        const auto found = std::ranges::find_if(all, [&](const auto& each) { return each.matches(frames); });
        known.emplace(found == all.end() ? std::nullopt : std::optional<size_t>(found - all.begin()));
    }
    return *known;
}

Fate Verdicts::own_fate(const LeakCheck& check, uint64_t pointer, const Block& block) const {
    // The release of a block from before the trace is whole may have been overwritten.
    if (block.time > check.begin || block.time < pass_.losses().whole_from) return {};
    const auto found = check.findings.find(pointer);
    return {found == check.findings.end() ? Verdict::reachable : found->second.verdict};
}

Fate Verdicts::suppress(Fate fate, const Block& block) {
    if (fate.verdict == Verdict::reachable || fate.verdict == Verdict::suppressed) return fate;
    const std::optional<size_t> suppression = suppression_of(block.stack);
    return suppression ? Fate{.verdict = Verdict::suppressed, .suppression = *suppression} : fate;
}

/// Goes from a block that is indirectly lost to the lost one that leads to it. What a suppressed block holds
/// is suppressed with it.
Fate Verdicts::follow_holders(const Process& process, uint64_t pointer) {
    const LeakCheck& check = pass_.heap().checks().of(process);
    Fate fate{Verdict::indirectly_lost};
    std::vector<uint64_t> path;
    for (auto finding = check.findings.find(pointer); finding != check.findings.end();
         finding = check.findings.find(finding->second.holder)) {
        if (finding->second.verdict != Verdict::indirectly_lost) {
            const Block* const root = pass_.heap().find_block(process.number, finding->first);
            if (root != nullptr && own_fate(check, finding->first, *root).verdict == Verdict::lost)
                fate = suppress({Verdict::indirectly_lost, root->stack}, *root);
            break;
        }
        // The entry is made at once, so that a cycle in a damaged trace ends here too.
        if (const auto [known, is_new] = followed_.try_emplace(finding->first, fate); !is_new) {
            fate = known->second;
            break;
        }
        path.push_back(finding->first);
    }
    for (; !path.empty(); path.pop_back()) {
        if (const Block* const block = pass_.heap().find_block(process.number, path.back()))
            fate = suppress(fate, *block);
        followed_[path.back()] = fate;
    }
    return fate;
}

void Verdicts::for_each_block(const std::function<void(const Block&, const Fate&)>& visit) {
    for (const Process& process : pass_.processes()) {
        const LeakCheck& check = pass_.heap().checks().of(process);
        const bool is_checked = obstacle_of(process).empty();
        followed_ = {};
        pass_.heap().for_each_live_address(process.number, [&](uint64_t pointer, const Block& block) {
            const Fate fate = is_checked ? own_fate(check, pointer, block) : Fate();
            visit(block, fate.verdict == Verdict::indirectly_lost ? follow_holders(process, pointer)
                                                                  : suppress(fate, block));
        });
    }
}

}  // namespace furrow::analysis
