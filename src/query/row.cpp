#include "query/row.hpp"

#include <compare>

#include "os/error.hpp"
#include "text/quantity.hpp"

namespace furrow::query {

bool Comparison::allows(const Cell& cell) const {
    if (cell.tag == Cell::Tag::null) return false;
    std::partial_ordering order = std::partial_ordering::unordered;
    if (cell.tag == Cell::Tag::text && !number.is_number()) {
        order = cell.bytes <=> text;
    } else if (!cell.is_number() || !number.is_number()) {
        return true;
    } else if (cell.tag != Cell::Tag::real && number.tag != Cell::Tag::real &&
               (cell.bits | number.bits) <= INT64_MAX) {
        order = cell.bits <=> number.bits;
    } else {
        order = cell.number() <=> number.number();
    }
    switch (operation) {
        case Operator::equal: return std::is_eq(order);
        case Operator::unequal: return std::is_neq(order);
        case Operator::less: return std::is_lt(order);
        case Operator::less_or_equal: return std::is_lteq(order);
        case Operator::greater: return std::is_gt(order);
        default: return std::is_gteq(order);
    }
}

void RowWriter::refuse_size() {
    throw Error("a row is larger than the limit of " + text::format_size(max_row_size));
}

}  // namespace furrow::query
