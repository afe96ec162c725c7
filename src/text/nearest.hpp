#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace furrow::text {

/// The candidate that `typed` most likely misspells, if any is close enough to be worth suggesting.
/// Case is ignored, and a `*` in `typed` stands for any run of characters.
std::optional<std::string> nearest(std::string_view typed, std::span<const std::string> candidates);

/// "; did you mean 'name'?", or nothing, to end a message with.
std::string suggestion(std::string_view typed, std::span<const std::string> candidates);

}  // namespace furrow::text
