#include "analysis/profiles/profile.hpp"

namespace furrow::analysis {
namespace {

/// Calls by their stack. A node's key is a code or the number of a function.
class CallTree {
public:
    struct Node {
        uint32_t key = 0;
        uint32_t parent = 0;
        uint32_t first_child = 0;
        uint32_t next_sibling = 0;
        /// The child that was entered last, which is often the next too.
        uint32_t latest_child = 0;
        uint64_t calls = 0;
        uint64_t time = 0;
    };

    uint32_t root() const { return root_; }
    Node& operator[](uint32_t node) { return nodes_[node]; }

    [[gnu::always_inline]] uint32_t child(uint32_t parent, uint32_t key) {
        const uint32_t latest = nodes_[parent].latest_child;
        return latest != 0 && nodes_[latest].key == key ? latest : find_child(parent, key);
    }

    /// Puts all that is in the tree under one call, whose node it returns.
    uint32_t enclose(uint32_t key) {
        const uint32_t node = std::exchange(root_, static_cast<uint32_t>(nodes_.size()));
        nodes_.push_back({.first_child = node});
        nodes_[node].key = key;
        nodes_[node].parent = root_;
        return children_[uint64_t{root_} << 32U | key] = node;
    }

    template <typename Translate>
    void add(const CallTree& other, Translate translate) {
        // Their node, and ours.
        std::vector<std::pair<uint32_t, uint32_t>> waiting{{other.root_, root_}};
        while (!waiting.empty()) {
            const auto [theirs, ours] = waiting.back();
            waiting.pop_back();
            for (uint32_t next = other.nodes_[theirs].first_child; next != 0;
                 next = other.nodes_[next].next_sibling) {
                const uint32_t node = child(ours, translate(other.nodes_[next].key));
                nodes_[node].calls += other.nodes_[next].calls;
                nodes_[node].time += other.nodes_[next].time;
                waiting.emplace_back(next, node);
            }
        }
    }

private:
    uint32_t find_child(uint32_t parent, uint32_t key) {
        const auto [entry, is_new] =
            children_.try_emplace(uint64_t{parent} << 32U | key, static_cast<uint32_t>(nodes_.size()));
        if (is_new) {
            const uint32_t sibling = std::exchange(nodes_[parent].first_child, entry->second);
            nodes_.push_back({.key = key, .parent = parent, .next_sibling = sibling});
        }
        return nodes_[parent].latest_child = entry->second;
    }

    /// Zero stands for no node.
    std::vector<Node> nodes_{2};
    uint32_t root_ = 1;
    WordMap<uint64_t, uint32_t> children_;
};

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
        node.time += duration;
        own.current = node.parent;
        if (call.is_inherited) return;
        ++node.calls;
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
        tree.add(retired_, number_of);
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
        retired_.add(trees_[thread]->tree, std::identity());
        trees_[thread].reset();
    }

    static void flatten(CallTree& tree, FunctionReport& result) {
        // Nodes with their depths.
        std::vector<std::pair<uint32_t, uint32_t>> waiting;
        const auto add_children = [&](uint32_t parent, uint32_t depth) {
            const auto first = static_cast<ptrdiff_t>(waiting.size());
            uint64_t time = 0;
            for (uint32_t child = tree[parent].first_child; child != 0; child = tree[child].next_sibling) {
                waiting.emplace_back(child, depth);
                time += tree[child].time;
            }
            std::ranges::sort(waiting.begin() + first, waiting.end(), {}, [&](const auto& entry) {
                return std::pair(tree[entry.first].time, entry.first);
            });
            return time;
        };
        result.total_time = add_children(tree.root(), 0);
        std::vector<uint32_t> path;
        std::vector<uint32_t> times_on_path(result.functions.size());
        while (!waiting.empty()) {
            const auto [number, depth] = waiting.back();
            waiting.pop_back();
            for (; path.size() > depth; path.pop_back()) --times_on_path[path.back()];
            const CallTree::Node& node = tree[number];
            const uint64_t self_time = node.time - std::min(node.time, add_children(number, depth + 1));
            result.tree.push_back({node.key, depth, node.calls, node.time, self_time});
            result.calls += node.calls;
            result.functions[node.key].self_time += self_time;
            if (times_on_path[node.key]++ == 0) result.functions[node.key].total_time += node.time;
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
