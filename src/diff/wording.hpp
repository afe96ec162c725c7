#pragma once

#include "diff/changes.hpp"

// The words for a change, in the text and on the page alike.
namespace furrow::diff {

std::string title_of(analysis::Subject subject);
/// "-" for nothing.
std::string format_value(std::optional<double> value, Unit unit);
/// "+25%", "3.1x", "new" or "gone".
std::string format_growth(const Change& change);
/// "(all)" for a total.
std::string name_of(const Change& change);
/// "shop.c:12", or a binary's name.
std::string source_of(const Change& change);
/// Of the figures that have not changed; empty if there are none.
std::string describe_rest(const Comparison& comparison, analysis::Subject subject);

}  // namespace furrow::diff
