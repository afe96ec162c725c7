#pragma once

#include "analysis/profiles/report.hpp"
#include "io/json_writer.hpp"

// The parts of the commands that the page offers. They work from any folder, and any name in them is quoted.
namespace furrow::report::html {

/// How `furrow report` was called.
struct Invocation {
    std::vector<std::filesystem::path> paths;
    std::optional<analysis::Subject> subject;
    analysis::PassOptions pass;
};

/// An absolute path, as a word of a command line.
std::string path_word(const std::filesystem::path& path);

/// Writes the Commands of web/src/data.ts.
void write_commands(io::JsonWriter& json, const Invocation& invocation, bool quotes_source);

}  // namespace furrow::report::html
