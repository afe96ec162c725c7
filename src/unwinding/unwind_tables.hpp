#pragma once

#include <cstddef>
#include <span>

#include "unwinding/frame_rule.hpp"

namespace furrow::unwinding {

/// The rule at an instruction, from the .eh_frame_hdr at `index` and the .eh_frame that it leads to. Nothing
/// if they do not cover the instruction. It reads only within `image`, which is the object as it is loaded,
/// takes no lock and needs little stack.
std::optional<FrameRule> read_rule(std::span<const std::byte> image, uint64_t index,
                                   uint64_t instruction) noexcept;

}  // namespace furrow::unwinding
