#include "analysis/profiles/leaks.hpp"

#include "analysis/model/names.hpp"
#include "analysis/profiles/profile.hpp"
#include "analysis/trackers/verdicts.hpp"

namespace furrow::analysis {
namespace {

using shm::Verdict;

/// In the order of Verdict.
constexpr std::pair<std::string_view, std::string_view> verdict_keys[] = {
    {"lost_bytes", "lost_blocks"},
    {"indirectly_lost_bytes", "indirectly_lost_blocks"},
    {"possibly_lost_bytes", "possibly_lost_blocks"},
    {"unchecked_bytes", "unchecked_blocks"},
    {"reachable_bytes", "reachable_blocks"},
    {"suppressed_bytes", "suppressed_blocks"}};

Schema<ByVerdict> verdict_schema() {
    Schema<ByVerdict> schema;
    for (size_t index = 0; index < shm::verdict_count; ++index) {
        schema.add(verdict_keys[index].first, Type::bytes,
                   [index](const ByVerdict& amounts) { return amounts[index].bytes; });
        schema.add(verdict_keys[index].second, Type::count,
                   [index](const ByVerdict& amounts) { return amounts[index].blocks; });
    }
    return schema;
}

/// What one stack has left with one verdict.
struct LeftBlocks {
    Amount amount;
    /// Of lost blocks: the indirectly lost ones that they lead to.
    Amount held;
    /// Of indirectly lost blocks: those that count in no stack's `held`.
    Amount without_holder;
    std::vector<const Process*> processes;
};

class LeakFinder {
public:
    explicit LeakFinder(Pass& pass) : pass_(pass), verdicts_(pass) {}

    Leaks find() && {
        for (const symbols::Suppression& each : pass_.options().suppressions)
            leaks_.suppressions.push_back({each.pattern()});
        by_process_.resize(pass_.processes().size());
        verdicts_.for_each_block([this](const Block& block, const Fate& fate) { add(block, fate); });
        for (const Process& process : pass_.processes()) describe_check(process);
        list_groups();
        return std::move(leaks_);
    }

private:
    LeftBlocks& left_by(StackNumber stack, Verdict verdict) {
        std::unique_ptr<LeftBlocks>& left = element(by_stack_, stack)[size_t(verdict)];
        if (!left) left = std::make_unique<LeftBlocks>();
        return *left;
    }

    void add(const Block& block, const Fate& fate) {
        const Amount amount{block.size, block.count};
        const Process* const process = pass_.threads()[block.thread].process;
        leaks_.totals[size_t(fate.verdict)] += amount;
        by_process_[process->number][size_t(fate.verdict)] += amount;
        LeftBlocks& left = left_by(block.stack, fate.verdict);
        left.amount += amount;
        if (left.processes.empty() || left.processes.back() != process) left.processes.push_back(process);
        if (fate.verdict == Verdict::indirectly_lost)
            (fate.holder ? left_by(*fate.holder, Verdict::lost).held : left.without_holder) += amount;
        if (fate.verdict == Verdict::suppressed) leaks_.suppressions[fate.suppression].amount += amount;
    }

    void describe_check(const Process& process) {
        const ByVerdict& amounts = by_process_[process.number];
        std::string_view reason = verdicts_.obstacle_of(process);
        if (reason.empty()) {
            leaks_.is_checked = true;
            if (amounts[size_t(Verdict::lost)].blocks > 0)
                leaks_.running_threads += pass_.heap().checks().of(process).outcome->running_threads;
            reason = pass_.losses().whole_from ? "the trace starts in mid-run"
                                               : "they were allocated during or after the check at exit";
        }
        if (amounts[size_t(Verdict::unchecked)].blocks == 0) return;
        auto same = std::ranges::find(leaks_.obstacles, reason, &Leaks::Obstacle::reason);
        if (same == leaks_.obstacles.end()) same = leaks_.obstacles.insert(same, {std::string(reason)});
        same->processes.push_back(&process);
    }

    void list_groups() {
        StackGroups whole;
        std::array<StackGroups, shm::verdict_count> parts;
        StackGroups without_holder;
        for (StackNumber stack = 0; stack < by_stack_.size(); ++stack) {
            symbols::Frames frames;
            StackGroup sum;
            for (size_t verdict = 0; verdict < shm::verdict_count; ++verdict) {
                const LeftBlocks* const left = by_stack_[stack][verdict].get();
                if (left == nullptr) continue;
                if (frames.empty()) frames = pass_.frames_of_stack(stack);
                const auto figures = [&](Amount amount) {
                    StackGroup group{.bytes = amount.bytes, .blocks = amount.blocks};
                    group.processes = left->processes;
                    group.by_verdict[verdict] = amount;
                    group.held = left->held;
                    return group;
                };
                sum.add_figures(figures(left->amount));
                parts[verdict].add(frames, figures(left->amount));
                if (left->without_holder.blocks > 0)
                    without_holder.add(frames, figures(left->without_holder));
            }
            if (sum.blocks > 0) whole.add(frames, std::move(sum));
        }
        leaks_.groups = std::move(whole).take();
        sort_descending(leaks_.groups, [](const StackGroup& group) {
            const Verdict verdict = group.verdict();
            const unsigned rank = verdict == Verdict::lost ? 3 : verdict == Verdict::indirectly_lost ? 2 : 1;
            return std::pair(group.is_runtime ? 0 : rank, group.bytes_with_held());
        });
        for (size_t verdict = 0; verdict < shm::verdict_count; ++verdict)
            leaks_.parts.push_back(make_part(Verdict(verdict), std::move(parts[verdict])));
        leaks_.parts[size_t(Verdict::indirectly_lost)].brief_groups =
            make_part(Verdict::indirectly_lost, std::move(without_holder)).brief_groups;
    }

    static Leaks::Part make_part(Verdict verdict, StackGroups sums) {
        Leaks::Part part{verdict, std::move(sums).take()};
        // A block that nothing points to is not being kept, whoever has allocated it.
        const auto needs_look = [&](const StackGroup& group) {
            return !group.is_runtime || verdict <= Verdict::indirectly_lost;
        };
        sort_descending(part.groups, [&](const StackGroup& group) {
            return std::pair(needs_look(group), group.bytes_with_held());
        });
        const auto kept = std::ranges::partition_point(part.groups, needs_look);
        part.brief_groups = merge_alike({part.groups.begin(), kept}, shown_of_leak);
        for (const StackGroup& group : std::span(kept, part.groups.end()))
            part.kept += {group.bytes, group.blocks};
        return part;
    }

    Pass& pass_;
    Verdicts verdicts_;
    std::vector<std::array<std::unique_ptr<LeftBlocks>, shm::verdict_count>> by_stack_;
    std::vector<ByVerdict> by_process_;
    Leaks leaks_;
};

}  // namespace

Leaks find_leaks(Pass& pass) { return LeakFinder(pass).find(); }

Schema<Leaks> leaks_schema(Schema<StackGroup> groups) {
    const auto name_of_verdict = [](Verdict verdict) {
        return std::string(shm::verdict_names[size_t(verdict)]);
    };
    const auto processes = Schema<const Process*>().add("process", Type::process, std::identity());
    groups
        .add("verdict", Type::text, [=](const StackGroup& group) { return name_of_verdict(group.verdict()); })
        .include(&StackGroup::by_verdict, verdict_schema())
        .add("held_bytes", Type::bytes, [](const StackGroup& group) { return group.held.bytes; })
        .add("held_blocks", Type::count, [](const StackGroup& group) { return group.held.blocks; })
        .nest("processes", Type::list, &StackGroup::processes, processes)
        .add_for_layouts("bytes_with_held", Type::bytes, &StackGroup::bytes_with_held)
        .add_for_layouts("owners", Type::text,
                         [](const StackGroup& group) { return name_with_id(group.processes); });
    using Part = Leaks::Part;
    const auto parts = Schema<Part>()
                           .add("kept_bytes", Type::bytes, [](const Part& part) { return part.kept.bytes; })
                           .add("kept_blocks", Type::count, [](const Part& part) { return part.kept.blocks; })
                           .nest("groups", Type::list, &Part::groups, groups)
                           .nest("brief_groups", Type::list, &Part::brief_groups, groups);
    using Obstacle = Leaks::Obstacle;
    const auto obstacles = Schema<Obstacle>()
                               .add("reason", Type::text, &Obstacle::reason)
                               .nest("processes", Type::list, &Obstacle::processes, processes)
                               .add_for_layouts("owners", Type::text, [](const Obstacle& obstacle) {
                                   return name_with_id(obstacle.processes);
                               });
    using Use = Leaks::SuppressionUse;
    const auto suppressions =
        Schema<Use>()
            .add("pattern", Type::text, &Use::pattern)
            .add("bytes", Type::bytes, [](const Use& use) { return use.amount.bytes; })
            .add("blocks", Type::count, [](const Use& use) { return use.amount.blocks; });
    const auto is_own = [](const StackGroup& group) { return !group.is_runtime; };
    const auto own = [=](const Leaks& leaks) {
        return std::span(leaks.groups.begin(), std::ranges::partition_point(leaks.groups, is_own));
    };
    const auto of_runtime = [=](const Leaks& leaks) {
        return std::span(leaks.groups).subspan(own(leaks).size());
    };
    return Schema<Leaks>()
        .add("checked_at_exit", Type::flag, &Leaks::is_checked)
        .include(&Leaks::totals, verdict_schema())
        .nest("unchecked_because", Type::whole_list, &Leaks::obstacles, obstacles)
        .nest("suppressions", Type::whole_list, &Leaks::suppressions, suppressions)
        .nest("leaks", Type::list, &Leaks::groups, groups)
        .add_for_layouts("running_threads", Type::count, &Leaks::running_threads)
        .nest("own_leaks", Type::list, own, groups, Visibility::layouts)
        .nest("runtime_leaks", Type::list, of_runtime, groups, Visibility::layouts)
        .nest("by_verdict", Type::whole_list, &Leaks::parts, parts, Visibility::layouts);
}

}  // namespace furrow::analysis
