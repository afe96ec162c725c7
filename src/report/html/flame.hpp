#pragma once

#include <functional>

#include "analysis/model/call_tree.hpp"
#include "report/html/labels.hpp"

namespace furrow::report::html {

/// The largest nodes of `tree`, and the largest of each other key, so that a search finds every function.
/// Under each, one node stands for the children that were left out. `label_of` gets the index of each node
/// that is kept, the largest first.
void write_flame(io::JsonWriter& json, std::string_view title, std::string_view unit,
                 const analysis::CallTree& tree, Labels& labels,
                 const std::function<uint32_t(uint32_t)>& label_of);

}  // namespace furrow::report::html
