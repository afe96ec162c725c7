#include "symbols/frame.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "symbols/names.hpp"

namespace furrow::symbols {

std::string Frame::name() const {
    if (!function.empty()) return function;
    return binary.empty() ? fmt::format("{:#x}", address)
                          : fmt::format("{}+{:#x}", base_name(binary), address);
}

size_t own_place(const Frames& frames) {
    // Whatever an allocator calls is a part of it, whoever wrote that. A program may have its own `new`.
    const auto outermost = std::find_if(frames.rbegin(), frames.rend(), [](const Frame* frame) {
        return frame->author == Author::allocator_wrapper ||
               (frame->function.starts_with("operator new") && !is_runtime_library(frame->binary));
    });
    const auto first = outermost == frames.rend() ? frames.begin() : outermost.base() - 1;
    const auto own = std::ranges::min_element(first, frames.end(), {}, &Frame::author);
    return static_cast<size_t>(own - frames.begin());
}

const Frame* own_frame(const Frames& frames) { return frames.empty() ? nullptr : frames[own_place(frames)]; }

Frames callers_in(const Frames& stack) {
    Frames callers;
    for (size_t index = 1; index < stack.size(); ++index) {
        if (stack[index]->author != Author::runtime || stack[0]->author == Author::runtime)
            callers.push_back(stack[index]);
    }
    return callers;
}

}  // namespace furrow::symbols
