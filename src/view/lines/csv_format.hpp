#pragma once

#include "view/lines/plan.hpp"

namespace furrow::view {

/// A table with a column for each field that any of `classes` has. If there would be too many, or if
/// `expects_more_classes`, a last column holds the fields without one, as JSON.
std::unique_ptr<LineFormat> csv_format(const std::vector<const ctf::EventLayout*>& classes,
                                       bool expects_more_classes, bool names_hosts = false,
                                       const std::string* debug_info = nullptr);

}  // namespace furrow::view
