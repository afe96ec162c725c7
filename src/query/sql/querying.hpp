#pragma once

#include "analysis/trackers/pass.hpp"
#include "ctf/reader/notice_printer.hpp"

namespace furrow::query::sql {

struct QueryRequest {
    enum class Format : uint8_t { text, json_lines, csv };

    std::vector<std::filesystem::path> paths;
    analysis::PassOptions pass;
    /// One statement or several.
    std::string text;
    Format format = Format::text;
    /// None for standard output.
    std::optional<std::string> output;
};

/// Returns false if the input was damaged. Throws an Error, with the code `usage` if the SQL is wrong.
bool run_query(const QueryRequest& request, ctf::Messages messages);

}  // namespace furrow::query::sql
