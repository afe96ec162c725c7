#pragma once

#include "analysis/profiles/flame_graph.hpp"
#include "ctf/reader/notice_printer.hpp"

namespace furrow::exports {

struct ConversionRequest {
    enum class Format : uint8_t { perfetto, chrome, folded };
    /// Of folded stacks. The last three are those of HeapWeight.
    enum class Weight : uint8_t { whichever, time, allocated_bytes, allocations, leaked_bytes };

    std::vector<std::filesystem::path> paths;
    analysis::PassOptions pass;
    Format format = Format::perfetto;
    Weight weight = Weight::whichever;
    /// None for standard output.
    std::optional<std::string> output;
};

/// Returns false if the input was damaged; throws an Error if it cannot be converted or written.
bool convert(const ConversionRequest& request, ctf::Messages messages);

}  // namespace furrow::exports
