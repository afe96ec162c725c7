#pragma once

#include <string_view>

namespace furrow::report::html {

/// What web/ builds, with `data_mark` once in it. Empty if Furrow was built without the page.
std::string_view shell();
constexpr std::string_view data_mark = "@furrow_data@";

}  // namespace furrow::report::html
