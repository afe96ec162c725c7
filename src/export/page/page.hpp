#pragma once

#include "export/page/labels.hpp"
#include "export/page/recorder.hpp"
#include "export/walks/stack_tree.hpp"

namespace furrow::exports::page {

struct PageOptions {
    /// None for standard output.
    std::optional<std::string> file;
    /// What the timeline and the charts cover.
    Stretch stretch = {};
    /// Whether the page holds the lines of source around those that it names.
    bool quotes_source = true;
};

/// From "BEGIN,END", in seconds from the trace's start. Throws a UsageError that names --zoom.
Stretch parse_stretch(std::string_view text);
/// Throws a UsageError that names --html if this build has no page.
void require_page();

/// One self-contained HTML file, of under 10 MB whatever the trace.
class Page {
public:
    /// `walk` must look ahead. Throws a UsageError if the stretch is outside the trace.
    Page(analysis::Walk& walk, PageOptions options);

    /// For the walk that makes the report.
    std::vector<analysis::Observer*> observers() { return {&recorder_, &heap_}; }
    /// `paths` are the traces as the user named them. Throws a SystemError.
    void write(const analysis::Report& report, const std::vector<std::filesystem::path>& paths);

private:
    std::string flames_json(const analysis::Report& report, Labels& labels);

    analysis::Walk& walk_;
    PageOptions options_;
    Recorder recorder_;
    HeapStacks heap_;
};

}  // namespace furrow::exports::page
