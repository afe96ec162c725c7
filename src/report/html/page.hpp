#pragma once

#include "analysis/profiles/flame_graph.hpp"
#include "analysis/profiles/report.hpp"
#include "analysis/timeline/notable_blocks.hpp"
#include "analysis/timeline/overview.hpp"
#include "report/html/commands.hpp"
#include "report/html/labels.hpp"

namespace furrow::report::html {

struct PageOptions {
    /// None for standard output.
    std::optional<std::string> file;
    /// What the timeline and the charts cover.
    analysis::Interval interval = {};
    /// Whether the page holds the lines of source around those that it names.
    bool quotes_source = true;
};

/// From "BEGIN,END", in seconds from the trace's start. Throws a UsageError that names --zoom.
analysis::Interval parse_interval(std::string_view text);
/// Throws a UsageError that names --html if this build has no page.
void require_page();

/// One self-contained HTML file, of under 10 MB whatever the trace.
class Page {
public:
    /// `pass` must look ahead. Throws a UsageError if the interval is outside the trace.
    Page(analysis::Pass& pass, PageOptions options);

    /// For the pass that makes the report.
    std::vector<analysis::Observer*> observers() { return {&overview_builder_, &heap_, &blocks_}; }
    /// Throws a SystemError.
    void write(const analysis::Report& report, const Invocation& invocation);

private:
    void write_flames(io::JsonWriter& json, const analysis::Report& report, Labels& labels);

    analysis::Pass& pass_;
    PageOptions options_;
    analysis::OverviewBuilder overview_builder_;
    analysis::HeapStacks heap_;
    analysis::NotableBlocks blocks_;
};

}  // namespace furrow::report::html
