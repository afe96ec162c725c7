#pragma once

#include "analysis/profiles/flame_graph.hpp"
#include "ctf/reader/notice_printer.hpp"

namespace furrow::exports {

struct ConversionRequest {
    /// What stacks weigh. Those of the heap are in the order of HeapWeight.
    enum class Weight : uint8_t {
        whichever,
        time,
        allocated_bytes,
        allocations,
        leaked_bytes,
        lost_bytes,
        cpu,
        off_cpu
    };

    std::vector<std::filesystem::path> paths;
    analysis::PassOptions pass;
    /// One of format_names().
    std::string format;
    Weight weight = Weight::whichever;
    /// None for standard output.
    std::optional<std::string> output;
};

/// The values of --to.
std::vector<std::string> format_names();

/// Returns false if the input was damaged; throws an Error if it cannot be converted or written.
bool convert(const ConversionRequest& request, ctf::Messages messages);

}  // namespace furrow::exports
