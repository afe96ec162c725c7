#include "analysis/model/call_tree.hpp"

#include <gtest/gtest.h>

#include "analysis/model/stack_table.hpp"

namespace furrow::analysis {
namespace {

uint32_t node_at(CallTree& tree, const std::vector<uint32_t>& keys) {
    uint32_t node = tree.root();
    for (const uint32_t key : keys) node = tree.child(node, key);
    return node;
}

/// The reference lasts until the tree grows.
uint64_t& weight_at(CallTree& tree, const std::vector<uint32_t>& keys) {
    return tree[node_at(tree, keys)].weight;
}

TEST(CallTree, SharesOuterFramesAndAccumulatesWeights) {
    CallTree tree;
    weight_at(tree, {1, 2}) += 5;
    weight_at(tree, {1, 3}) += 20;
    weight_at(tree, {1}) += 100;
    weight_at(tree, {1, 2}) += 1;
    weight_at(tree, {2}) += 1000;
    tree.accumulate_weights();
    EXPECT_EQ(weight_at(tree, {}), 1126U);
    EXPECT_EQ(weight_at(tree, {1}), 126U);
    EXPECT_EQ(tree.self_weight(node_at(tree, {1})), 100U);
    EXPECT_EQ(tree.self_weight(node_at(tree, {1, 2})), 6U);
}

TEST(CallTree, MergesUnderTranslatedKeysAlsoAfterEnclosing) {
    CallTree thread;
    weight_at(thread, {11}) = 1;
    weight_at(thread, {21}) = 2;
    const uint32_t outer = thread.enclose(7);
    thread[outer].weight = 10;
    CallTree all;
    for (int round = 0; round < 2; ++round) all.merge(thread, [](uint32_t key) { return key % 10; });
    EXPECT_EQ(all.size(), all.root() + 3);
    EXPECT_EQ(weight_at(all, {7, 1}), 6U);
    EXPECT_EQ(all.self_weight(node_at(all, {7})), 14U);
}

TEST(StackTable, NumbersStacksByWhatIsMappedAtTheirAddresses) {
    LocationTable locations;
    AddressSpace first(locations);
    AddressSpace second(locations);
    first.map({0x1000, 0x100, {"/gone/a.so"}});
    second.map({0x5000, 0x100, {"/gone/a.so"}});
    StackTable stacks;
    const auto intern = [&](AddressSpace& space, const std::vector<uint64_t>& addresses) {
        return stacks.intern(space, addresses);
    };
    EXPECT_EQ(intern(first, {}), 0U);
    EXPECT_EQ(intern(first, {0x1010, 0x1020}), 1U);
    EXPECT_EQ(intern(first, {0x1020, 0x1010}), 2U);
    EXPECT_EQ(intern(second, {0x5010, 0x5020}), 1U);
    EXPECT_EQ(intern(second, {0x1010, 0x1020}), 3U);
    EXPECT_EQ(locations[stacks[2][0]].offset, 0x20U);
}

}  // namespace
}  // namespace furrow::analysis
