#pragma once

#include <furrow/detail/abi.h>

#include "runtime/vector.hpp"

namespace furrow::runtime {

/// An event's entry for the registry. Empty if it is too large, or there is no memory.
Vector<char> encode_description(const furrow_description& description) noexcept;

}  // namespace furrow::runtime
