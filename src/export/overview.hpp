#pragma once

#include <filesystem>

#include "export/commentary.hpp"

namespace furrow::exports {

struct OverviewRequest {
    std::vector<std::filesystem::path> paths;
    bool as_json = false;
    /// Without this, only the ends of each stream are read, and events and losses are not counted.
    bool counts = true;
};

/// Prints what traces hold. Returns false if the input was damaged; throws an Error if there is none.
bool print_overview(const OverviewRequest& request, Messages messages);

}  // namespace furrow::exports
