#pragma once

#include "analysis/profiles/flame_graph.hpp"
#include "io/output.hpp"

namespace furrow::exports {

/// One line for each stack that has a weight of its own: "main;serve;parse 1200".
void write_folded(const analysis::FlameGraph& graph, io::Output& output);

}  // namespace furrow::exports
