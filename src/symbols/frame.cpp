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
    return static_cast<size_t>(std::ranges::min_element(frames, {}, &Frame::author) - frames.begin());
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
