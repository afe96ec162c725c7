#pragma once

#include <filesystem>

#include "ctf/reader/notice_printer.hpp"

namespace furrow::view {

struct InfoRequest {
    std::vector<std::filesystem::path> paths;
    bool as_json = false;
    /// Without this, only the ends of each stream are read, and events and losses are not counted.
    bool counts = true;
};

/// Prints what traces hold. Returns false if the input was damaged; throws an Error if there is none.
bool print_info(const InfoRequest& request, ctf::Messages messages);

}  // namespace furrow::view
