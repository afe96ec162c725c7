#include "analysis/model/call_tree.hpp"
#include "analysis/profiles/profile.hpp"
#include "analysis/profiles/tree_schema.hpp"

namespace furrow::analysis {
namespace {

struct FunctionReport {
    struct Function {
        const symbols::Frame* frame = nullptr;
        /// Time in a recursive call counts once.
        uint64_t total_time = 0;
        uint64_t self_time = 0;
        /// One for each call.
        Distribution durations = {};
    };
    /// The calls with one stack, in all threads. Its key is an index of `functions`.
    using Node = CallTree::FlatNode;

    /// Most self time first.
    std::vector<Function> functions;
    /// Depth first, and the longest of siblings first. It is flat, because recursion makes it deep.
    std::vector<Node> tree;
    uint64_t calls = 0;
    /// Of the outermost calls, which is also the sum of all self times.
    uint64_t total_time = 0;
    CallTracker::Repairs repairs;
};

Schema<FunctionReport> function_schema(const FunctionReport& report) {
    using Function = FunctionReport::Function;
    const auto functions =
        Schema<Function>()
            .add("function", Type::function, &Function::frame)
            .add("calls", Type::count, [](const Function& function) { return function.durations.count(); })
            .add("total_ns", Type::duration, &Function::total_time)
            .add("self_ns", Type::duration, &Function::self_time)
            .include(&Function::durations, duration_schema());
    const auto nodes = tree_schema(report.functions, "calls");
    const auto repairs = Schema<CallTracker::Repairs>()
                             .add("unwound_calls", Type::count, &CallTracker::Repairs::unwound)
                             .add("open_at_start", Type::count, &CallTracker::Repairs::open_at_start)
                             .add("open_at_end", Type::count, &CallTracker::Repairs::open_at_end)
                             .add("unmatched_exits", Type::count, &CallTracker::Repairs::stray_exits);
    return Schema<FunctionReport>()
        .add("calls", Type::count, &FunctionReport::calls)
        .add("total_ns", Type::duration, &FunctionReport::total_time)
        .include(&FunctionReport::repairs, repairs)
        .nest("functions", Type::list, &FunctionReport::functions, functions)
        .nest("tree", Type::whole_list, &FunctionReport::tree, nodes);
}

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
        const uint64_t duration = elapsed(call.begin, end) - call.left_out;
        node.weight += duration;
        own.current = node.parent;
        if (call.is_inherited || call.is_suspended) return;
        ++node.count;
        element(durations_, call.function).add(call.earlier_time + duration);
    }

    std::optional<Table> finish() override {
        if (trees_.empty()) return std::nullopt;
        for (const uint32_t thread : active_) retire(thread);
        std::map<const symbols::Frame*, size_t> numbers;
        const auto number_of = [&](LocationId id) {
            const symbols::Frame* const frame = &pass_.function_of(id);
            row_for(numbers, result_.functions, frame).frame = frame;
            return static_cast<uint32_t>(numbers[frame]);
        };
        CallTree tree;
        tree.merge(std::exchange(retired_, {}), number_of);
        for (LocationId id = 0; id < durations_.size(); ++id) {
            if (durations_[id].count() == 0) continue;
            const uint32_t number = number_of(id);
            result_.functions[number].durations.add(std::exchange(durations_[id], {}));
        }
        flatten(tree);

        sort_descending(result_.functions, [](const auto& function) { return function.self_time; });
        std::vector<uint32_t> places(result_.functions.size());
        for (uint32_t place = 0; place < places.size(); ++place)
            places[numbers[result_.functions[place].frame]] = place;
        for (FunctionReport::Node& node : result_.tree) node.key = places[node.key];
        result_.repairs = pass_.calls().repairs();
        return function_schema(result_).table(result_);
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

    /// Now and then it merges the trees of threads that are in no call, so that many short threads do not
    /// each keep one.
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

    /// Lists the tree, and sums up each function's time.
    void flatten(const CallTree& tree) {
        result_.total_time = tree.weight_of_children(tree.root());
        result_.tree = tree.flattened();
        for (const CallTree::FlatNode& node : result_.tree) {
            result_.calls += node.count;
            result_.functions[node.key].self_time += node.self_weight;
            if (!node.is_recursive) result_.functions[node.key].total_time += node.weight;
        }
    }

    Pass& pass_;
    /// By thread.
    std::vector<std::unique_ptr<ThreadTree>> trees_;
    /// The threads that have a tree.
    std::vector<uint32_t> active_;
    size_t sweep_at_ = 256;
    CallTree retired_;
    /// By location id.
    std::vector<Distribution> durations_;
    FunctionReport result_;
};

}  // namespace

std::unique_ptr<Profile> function_profile(Pass& pass) { return std::make_unique<FunctionProfile>(pass); }

}  // namespace furrow::analysis
