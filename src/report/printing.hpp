#pragma once

#include "analysis/report.hpp"
#include "export/commentary.hpp"
#include "export/output.hpp"
#include "export/page/page.hpp"

namespace furrow::report {

struct Request {
    using Colour = exports::Colour;

    std::vector<std::filesystem::path> paths;
    std::optional<analysis::Subject> subject;
    analysis::WalkOptions walk;
    bool as_json = false;
    /// Of each table or list. By default the JSON has all, and a table what is easily taken in.
    std::optional<size_t> most_rows;
    Colour colour = Colour::automatic;
    /// In place of the tables.
    std::optional<exports::page::PageOptions> html;
};

/// To standard output. Returns false if the input was damaged; throws an Error if it cannot answer.
bool print_report(Request request, exports::Messages messages);

/// Whether its metadata describes allocations, calls, locks or ranges. False if it cannot be read.
bool has_more_than_counts(const std::filesystem::path& trace);

}  // namespace furrow::report
