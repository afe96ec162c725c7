#pragma once

#include "ctf/reader/notice_printer.hpp"
#include "io/output.hpp"
#include "view/calls/call_limits.hpp"

namespace furrow::view {

struct CallListingRequest {
    std::vector<std::filesystem::path> paths;
    /// Its patterns and its filter choose among the events that are no calls.
    analysis::Selection selection;
    symbols::SearchOptions search;
    CallLimits limits;
    io::Colour colour = io::Colour::automatic;
    /// Standard output if there is none.
    std::optional<std::string> output;
};

/// `furrow view --calls`. Returns false if the input was damaged; throws an Error if it has no calls.
bool list_calls(const CallListingRequest& request, ctf::Messages messages);

}  // namespace furrow::view
