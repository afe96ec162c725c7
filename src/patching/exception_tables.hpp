#pragma once

#include "patching/code_image.hpp"

namespace furrow::patching {

struct DescribedCode {
    /// One for each frame description entry.
    std::vector<Range> regions;
    /// Where the unwinder goes on with a function, to clean up or to catch.
    std::vector<uint64_t> landing_pads;
};

/// Reads .eh_frame and the call-site tables that it leads to. A region whose table makes no sense is left
/// out.
DescribedCode read_exception_tables(const CodeImage& image);

}  // namespace furrow::patching
