#pragma once

#include "sampler/code_map.hpp"
#include "sampler/kernel_events.hpp"

namespace furrow::sampler {

/// The return addresses, innermost first; the first is that of the instruction plus 1. The last is 0 if the
/// walk has ended before the thread's first function.
void walk_stack(const ThreadImage& image, const CodeMap& code, std::vector<uint64_t>& addresses);

/// The same for an image that lacks the frame pointer. Where a frame needs that, the stack is searched for a
/// value with which the walk gets to the thread's first function.
void walk_stack_without_frame_pointer(ThreadImage image, const CodeMap& code,
                                      std::vector<uint64_t>& addresses);

}  // namespace furrow::sampler
