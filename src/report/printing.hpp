#pragma once

#include "analysis/profiles/report.hpp"
#include "ctf/reader/notice_printer.hpp"
#include "io/output.hpp"
#include "report/html/page.hpp"

namespace furrow::report {

struct Request {
    using Colour = io::Colour;

    std::vector<std::filesystem::path> paths;
    std::optional<analysis::Subject> subject;
    analysis::PassOptions pass;
    bool as_json = false;
    /// Of each table or list. By default the JSON has all, and a table what is easily taken in.
    std::optional<size_t> max_rows;
    Colour colour = Colour::automatic;
    /// In place of the tables.
    std::optional<html::PageOptions> page;
};

/// To standard output. Returns false if the input was damaged; throws an Error if it cannot answer.
bool print_report(const Request& request, ctf::Messages messages);

/// Whether its metadata describes allocations, calls, locks or ranges. False if it cannot be read.
bool has_more_than_counts(const std::filesystem::path& trace);

}  // namespace furrow::report
