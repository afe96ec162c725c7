#pragma once

#include "export/output.hpp"
#include "export/walks/stack_tree.hpp"

namespace furrow::exports {

/// One line for each stack that has a weight of its own: "main;serve;parse 1200".
void write_folded(const StackTree& tree, Output& output);

}  // namespace furrow::exports
