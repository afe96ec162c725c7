#pragma once

#include "report/text/columns.hpp"

namespace furrow::report {

/// Adds a line for each of the causes that matter in `whole` nanoseconds, and below it those of its holder. A
/// line has a duration and a text.
void add_causes(const Printer& printer, const Table& causes, uint64_t whole, std::vector<Line>& lines,
                size_t depth = 0);

/// A cause's description, with long names of functions shortened for a terminal.
std::string description_of(const Printer& printer, const Row& cause);

}  // namespace furrow::report
