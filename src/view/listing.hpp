#pragma once

#include "analysis/model/selection.hpp"
#include "ctf/reader/notice_printer.hpp"
#include "io/output.hpp"
#include "view/debug_fields.hpp"

namespace furrow::view {

struct ListingRequest {
    enum class Format : uint8_t { text, json_lines, csv };
    using Colour = io::Colour;

    std::vector<std::filesystem::path> paths;
    ctf::CatalogOptions catalog;
    analysis::Selection selection;
    Format format = Format::text;
    Colour colour = Colour::automatic;
    TextStyle style;
    std::optional<DebugFields::Options> debug_info;
    /// Standard output if there is none.
    std::optional<std::string> output;
};

/// Prints events, one to a line. Returns false if the input was damaged; throws an Error if there is none.
bool list_events(ListingRequest request, ctf::Messages messages);

}  // namespace furrow::view
