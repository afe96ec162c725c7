#pragma once

#include "analysis/profiles/flame_graph.hpp"
#include "diff/changes.hpp"
#include "io/output.hpp"

namespace furrow::diff {

/// One of the two traces.
struct Side {
    std::string name;
    analysis::Pass& pass;
    const analysis::Report& report;
    const analysis::HeapStacks& heap;
};

/// One HTML file without any script: the changes, and differential flame graphs.
void write_page(const Comparison& comparison, const Side& before, const Side& after, io::Output& output);

}  // namespace furrow::diff
