#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "ctf/reader/notice_printer.hpp"
#include "symbols/file_search.hpp"

namespace furrow::pack {

struct PackRequest {
    std::vector<std::filesystem::path> paths;
    symbols::SearchOptions search;
    /// None for standard output.
    std::optional<std::string> output;
};

struct Packed {
    uint64_t events = 0;
    uint64_t original_size = 0;
    uint64_t size = 0;
    /// The damage is packed as it is.
    bool is_damaged = false;
};

/// Throws an Error if there is no trace, or if it cannot be written.
Packed pack(const PackRequest& request, ctf::Messages messages);

}  // namespace furrow::pack
