#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <utility>
#include <vector>

namespace furrow::analysis {

/// Sorts by a number or a pair of numbers. The sort is stable, so that a report is the same each time. It
/// sorts the keys, as rows are slow to move, and a sort for each type of row is slow to compile.
template <typename Row, typename Key>
void sort_descending(std::vector<Row>& rows, Key key) {
    std::vector<std::array<uint64_t, 3>> order;
    order.reserve(rows.size());
    for (const Row& row : rows) {
        if constexpr (const auto value = key(row); std::is_integral_v<decltype(value)>)
            order.push_back({~uint64_t{value}, 0, order.size()});
        else
            order.push_back({~uint64_t{value.first}, ~uint64_t{value.second}, order.size()});
    }
    std::sort(order.begin(), order.end());
    std::vector<Row> sorted;
    sorted.reserve(rows.size());
    for (const auto& entry : order) sorted.push_back(std::move(rows[entry.back()]));
    rows = std::move(sorted);
}

}  // namespace furrow::analysis
