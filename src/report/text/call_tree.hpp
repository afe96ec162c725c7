#pragma once

#include "report/text/columns.hpp"

namespace furrow::report {

/// `tree` is a flat one, depth first. `count_key` names its column of calls or of samples.
void print_call_tree(Printer& printer, const Table& tree, uint64_t total_time, const char* count_title,
                     std::string_view count_key);

}  // namespace furrow::report
