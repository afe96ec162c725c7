#pragma once

#include "analysis/trackers/pass.hpp"
#include "ctf/reader/notice_printer.hpp"
#include "io/output.hpp"

namespace furrow::diff {

struct Request {
    std::filesystem::path before;
    std::filesystem::path after;
    analysis::PassOptions pass;
    /// The share by which a figure may grow.
    std::optional<double> limit;
    bool as_json = false;
    /// Of each subject, in the text.
    std::optional<size_t> max_rows;
    io::Colour colour = io::Colour::automatic;
    /// A file for the page, which is written as well.
    std::optional<std::string> page;
};

struct Outcome {
    bool is_damaged = false;
    bool exceeds_limit = false;
};

/// Prints to standard output. Throws an Error if the traces have nothing to compare.
Outcome print_changes(const Request& request, ctf::Messages messages);

}  // namespace furrow::diff
