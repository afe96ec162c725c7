#pragma once

#include "symbols/frame.hpp"

namespace furrow::symbols {

/// Whether a block of `size` bytes with this whole stack is one that the loader, the tracer or a language's
/// library keeps on purpose. The program cannot free such a block, so it is no leak.
bool is_kept_by_runtime(const Frames& stack, uint64_t size);

}  // namespace furrow::symbols
