#include "analysis/model/call_tree.hpp"
#include "analysis/profiles/profile.hpp"

namespace furrow::analysis {
namespace {

class FunctionProfile final : public Profile {
public:
    explicit FunctionProfile(Pass& pass) : pass_(pass) {}

    Topics topics() const override { return {.calls = true}; }

    void call_began(const Thread& thread, const Call& call) override {
        ThreadTree& own = tree_of(thread);
        own.current = own.tree.child(own.current, call.function);
    }

    void call_was_open(const Thread& thread, const Call& call) override {
        ThreadTree& own = tree_of(thread);
        own.current = own.tree.enclose(call.function);
    }

    void call_ended(const Thread& thread, const Call& call, int64_t end) override {
        ThreadTree& own = *trees_[thread.number];
        CallTree::Node& node = own.tree[own.current];
        const uint64_t duration = elapsed(call.begin, end);
        node.weight += duration;
        own.current = node.parent;
        if (call.is_inherited) return;
        ++node.count;
        element(durations_, call.function).add(duration);
    }

    void add_to(Report& report) override {
        if (trees_.empty()) return;
        FunctionReport& result = report.functions.emplace();
        for (const uint32_t thread : active_) retire(thread);
        std::map<const symbols::Frame*, size_t> numbers;
        const auto number_of = [&](Code code) {
            const symbols::Frame* const frame = &pass_.function_of(code);
            row_for(numbers, result.functions, frame).frame = frame;
            return static_cast<uint32_t>(numbers[frame]);
        };
        CallTree tree;
        tree.merge(retired_, number_of);
        for (Code code = 0; code < durations_.size(); ++code) {
            if (durations_[code].count() == 0) continue;
            const uint32_t number = number_of(code);
            result.functions[number].durations.add(std::exchange(durations_[code], {}));
        }
        flatten(tree, result);

        sort_descending(result.functions, [](const auto& function) { return function.self_time; });
        std::vector<uint32_t> places(result.functions.size());
        for (uint32_t place = 0; place < places.size(); ++place)
            places[numbers[result.functions[place].frame]] = place;
        for (FunctionReport::Node& node : result.tree) node.function = places[node.function];
        result.repairs = pass_.calls().repairs();
    }

private:
    /// Each thread has its own tree, since an exit can show that all its calls so far were within another.
    struct ThreadTree {
        CallTree tree;
        uint32_t current = tree.root();
    };

    [[gnu::always_inline]] ThreadTree& tree_of(const Thread& thread) {
        const std::unique_ptr<ThreadTree>& own = element(trees_, thread.number);
        return own ? *own : add_tree(thread.number);
    }

    /// So that many short threads do not each keep a tree, those that are in no call are merged now and then.
    ThreadTree& add_tree(uint32_t thread) {
        if (active_.size() >= sweep_at_) {
            std::erase_if(active_, [&](uint32_t other) {
                const bool is_idle = trees_[other]->current == trees_[other]->tree.root();
                if (is_idle) retire(other);
                return is_idle;
            });
            sweep_at_ = std::max(sweep_at_, 2 * active_.size());
        }
        active_.push_back(thread);
        return *(trees_[thread] = std::make_unique<ThreadTree>());
    }

    void retire(uint32_t thread) {
        retired_.merge(trees_[thread]->tree, std::identity());
        trees_[thread].reset();
    }

    /// Lists the tree depth first, with the longest of siblings first, and sums up each function's time.
    static void flatten(const CallTree& tree, FunctionReport& result) {
        // Nodes with their depths.
        std::vector<std::pair<uint32_t, uint32_t>> pending;
        const auto add_children = [&](uint32_t parent, uint32_t depth) {
            const auto first = static_cast<ptrdiff_t>(pending.size());
            tree.for_each_child(parent, [&](uint32_t child) { pending.emplace_back(child, depth); });
            std::ranges::sort(pending.begin() + first, pending.end(), {}, [&](const auto& entry) {
                return std::pair(tree[entry.first].weight, entry.first);
            });
        };
        add_children(tree.root(), 0);
        result.total_time = tree.weight_of_children(tree.root());
        std::vector<uint32_t> path;
        // A recursive function's total time counts only its outermost call on the path.
        std::vector<uint32_t> times_on_path(result.functions.size());
        while (!pending.empty()) {
            const auto [number, depth] = pending.back();
            pending.pop_back();
            add_children(number, depth + 1);
            for (; path.size() > depth; path.pop_back()) --times_on_path[path.back()];
            const CallTree::Node& node = tree[number];
            const uint64_t self_time = tree.self_weight(number);
            result.tree.push_back({node.key, depth, node.count, node.weight, self_time});
            result.calls += node.count;
            result.functions[node.key].self_time += self_time;
            if (times_on_path[node.key]++ == 0) result.functions[node.key].total_time += node.weight;
            path.push_back(node.key);
        }
    }

    Pass& pass_;
    /// By thread.
    std::vector<std::unique_ptr<ThreadTree>> trees_;
    /// The threads that have a lane.
    std::vector<uint32_t> active_;
    size_t sweep_at_ = 256;
    CallTree retired_;
    /// By code.
    std::vector<Distribution> durations_;
};

}  // namespace

std::unique_ptr<Profile> function_profile(Pass& pass) { return std::make_unique<FunctionProfile>(pass); }

}  // namespace furrow::analysis
