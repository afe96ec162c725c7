#pragma once

#include "analysis/profiles/report.hpp"
#include "io/output.hpp"

namespace furrow::report {

struct TextOptions {
    /// The traces as the user named them.
    std::span<const std::filesystem::path> paths;
    /// Whether the user asked for one analysis. If not, a report of mere counts says what else can be
    /// recorded.
    bool has_subject = false;
    std::optional<size_t> max_rows;
    io::Colour colour = io::Colour::automatic;
};

/// `output` is standard output, whose terminal gives the width.
void write_text(const analysis::Report& report, const TextOptions& options, io::Output& output);

}  // namespace furrow::report
