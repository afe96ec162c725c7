// Where threads have run, by the samples, and why they have not.

#include "analysis/model/call_tree.hpp"
#include "analysis/model/sorting.hpp"
#include "analysis/profiles/causes.hpp"
#include "analysis/profiles/profile.hpp"
#include "analysis/profiles/tree_schema.hpp"

namespace furrow::analysis {
namespace {

struct CpuReport {
    /// Of a function, or of a line.
    struct Share {
        const symbols::Frame* frame = nullptr;
        uint64_t self_time = 0;
        /// Time in a recursive call counts once.
        uint64_t total_time = 0;
        uint64_t samples = 0;
    };
    struct ThreadTimes {
        const Thread* thread;
        /// By CauseKind.
        std::array<uint64_t, std::size(cause_kind_names)> times = {};
    };

    uint64_t samples = 0;
    uint64_t sampled_time = 0;
    uint64_t running_time = 0;
    /// The samples whose stacks end before the thread's first function.
    uint64_t cut_stacks = 0;
    bool is_from_timers = false;
    /// Both have the most self time first.
    std::vector<Share> functions;
    std::vector<Share> lines;
    /// Its keys are indexes of `functions`.
    std::vector<CallTree::FlatNode> tree;
    std::vector<ThreadTimes> threads;
    std::vector<Cause> off_cpu;
};

Schema<CpuReport> cpu_schema(const CpuReport& report) {
    using Share = CpuReport::Share;
    using ThreadTimes = CpuReport::ThreadTimes;
    const auto shares = [](Type type) {
        return Schema<Share>()
            .add("function", type, &Share::frame)
            .add("self_ns", Type::duration, &Share::self_time)
            .add("total_ns", Type::duration, &Share::total_time)
            .add("samples", Type::count, &Share::samples);
    };
    const auto nodes = tree_schema(report.functions, "samples");
    auto threads = Schema<ThreadTimes>().add("thread", Type::thread, &ThreadTimes::thread);
    constexpr std::string_view keys[] = {"running_ns", "preempted_ns", "lock_ns",
                                         "io_ns",      "sleep_ns",     "other_ns"};
    for (size_t kind = 0; kind < std::size(keys); ++kind)
        threads.add(keys[kind], Type::duration, [kind](const ThreadTimes& row) { return row.times[kind]; });
    return Schema<CpuReport>()
        .add("samples", Type::count, &CpuReport::samples)
        .add("sampled_ns", Type::duration, &CpuReport::sampled_time)
        .add("running_ns", Type::duration, &CpuReport::running_time)
        .add("cut_stacks", Type::count, &CpuReport::cut_stacks)
        .add("from_timers", Type::flag, &CpuReport::is_from_timers)
        .nest("functions", Type::list, &CpuReport::functions, shares(Type::function))
        .nest("lines", Type::list, &CpuReport::lines, shares(Type::frame))
        .nest("tree", Type::whole_list, &CpuReport::tree, nodes)
        .nest("threads", Type::list, &CpuReport::threads, threads)
        .nest("off_cpu", Type::list, &CpuReport::off_cpu, cause_schema());
}

class CpuProfile final : public Profile {
public:
    explicit CpuProfile(Pass& pass) : pass_(pass) {}

    Topics topics() const override { return {.histories = true}; }

    std::optional<Table> finish() override {
        const Histories& histories = pass_.histories();
        if (std::ranges::none_of(histories.threads, &ThreadHistory::is_chosen)) return std::nullopt;
        result_.is_from_timers = histories.is_from_timers;
        std::map<StackNumber, Sum> stacks;
        for (const ThreadHistory& history : histories.threads) {
            for (const StackSample& sample : history.samples) {
                if (!sample.is_chosen || !pass_.span().contains(sample.time)) continue;
                ++result_.samples;
                stacks[sample.stack].time += sample.weight;
                ++stacks[sample.stack].samples;
                result_.sampled_time += sample.weight;
            }
        }
        sum_functions(stacks);
        sum_lines(stacks);
        sum_states(histories);
        return cpu_schema(result_).table(result_);
    }

private:
    struct Sum {
        uint64_t time = 0;
        uint64_t samples = 0;
    };

    /// By the symbols alone, which is quick. Code that was inlined counts for the function that it is in.
    void sum_functions(const std::map<StackNumber, Sum>& stacks) {
        static const symbols::Frame no_stack{.function = "(no stack)", .author = symbols::Author::runtime};
        std::unordered_map<const symbols::Frame*, size_t> numbers;
        const auto child = [&](CallTree& tree, uint32_t parent, const symbols::Frame& frame) {
            row_for(numbers, result_.functions, &frame).frame = &frame;
            return tree.child(parent, static_cast<uint32_t>(numbers[&frame]));
        };
        CallTree tree;
        for (const auto& [stack, sum] : stacks) {
            const std::vector<LocationId>& ids = pass_.stacks()[stack];
            uint32_t node = ids.empty() ? child(tree, tree.root(), no_stack) : tree.root();
            for (auto id = ids.rbegin(); id != ids.rend(); ++id) {
                node = child(tree, node, pass_.function_around(*id));
                tree[node].count += sum.samples;
            }
            tree[node].weight += sum.time;
            result_.functions[tree[node].key].samples += sum.samples;
            if (ids.empty() || pass_.function_around(ids.back()).function == symbols::missing_frames_name)
                result_.cut_stacks += sum.samples;
        }
        tree.accumulate_weights();
        result_.tree = tree.flattened();
        for (const CallTree::FlatNode& node : result_.tree) {
            result_.functions[node.key].self_time += node.self_weight;
            if (!node.is_recursive) result_.functions[node.key].total_time += node.weight;
        }
        sort_descending(result_.functions,
                        [](const CpuReport::Share& row) { return std::pair(row.self_time, row.total_time); });
        std::vector<uint32_t> places(result_.functions.size());
        for (uint32_t place = 0; place < places.size(); ++place)
            places[numbers[result_.functions[place].frame]] = place;
        for (CallTree::FlatNode& node : result_.tree) node.key = places[node.key];
    }

    void sum_lines(const std::map<StackNumber, Sum>& stacks) {
        std::unordered_map<const symbols::Frame*, size_t> numbers;
        // By row: the latest stack that has counted for its total.
        std::vector<std::optional<StackNumber>> counted;
        for (const auto& [stack, sum] : stacks) {
            bool is_innermost = true;
            for (const LocationId id : pass_.stacks()[stack]) {
                if (!pass_.has_lines(id)) {
                    is_innermost = false;
                    continue;
                }
                for (const symbols::Frame* frame : pass_.frames_of(id)) {
                    const bool is_self = std::exchange(is_innermost, false);
                    if (frame->line == 0) continue;
                    CpuReport::Share& row = row_for(numbers, result_.lines, frame);
                    row.frame = frame;
                    if (std::exchange(element(counted, numbers[frame]), stack) != stack)
                        row.total_time += sum.time;
                    row.self_time += is_self ? sum.time : 0;
                    row.samples += is_self ? sum.samples : 0;
                }
            }
        }
        sort_descending(result_.lines,
                        [](const CpuReport::Share& row) { return std::pair(row.self_time, row.total_time); });
    }

    void sum_states(const Histories& histories) {
        CauseFinder finder(pass_);
        std::vector<Stretch> stretches;
        for (const ThreadHistory& history : histories.threads) {
            if (!history.is_chosen || history.spans_in(pass_.span()).empty()) continue;
            CpuReport::ThreadTimes& row =
                result_.threads.emplace_back(CpuReport::ThreadTimes{history.thread});
            for (const StateSpan& span : history.spans_in(pass_.span()))
                row.times[size_t(kind_of(history, span))] += span.time_in(pass_.span());
            result_.running_time += row.times[size_t(CauseKind::running)];
            stretches.push_back({&history, pass_.span()});
        }
        result_.off_cpu = merge_causes(finder.causes_off_cpu(stretches, 1));
        sort_descending(result_.threads, [](const CpuReport::ThreadTimes& row) {
            return row.times[size_t(CauseKind::running)];
        });
    }

    Pass& pass_;
    CpuReport result_;
};

}  // namespace

std::unique_ptr<Profile> cpu_profile(Pass& pass) { return std::make_unique<CpuProfile>(pass); }

}  // namespace furrow::analysis
