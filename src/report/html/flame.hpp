#pragma once

#include <functional>

#include "report/html/labels.hpp"

namespace furrow::report::html {

struct FlameNode {
    uint32_t parent = 0;
    /// With all that is below it.
    uint64_t total = 0;
};

/// The largest nodes of a tree whose root is the first. Under each, one node stands for the children that
/// were left out. `label_of` gets the index of each node that is kept, the largest first.
std::string flame_json(std::string_view title, std::string_view unit, const std::vector<FlameNode>& nodes,
                       Labels& labels, const std::function<uint32_t(uint32_t)>& label_of);

}  // namespace furrow::report::html
