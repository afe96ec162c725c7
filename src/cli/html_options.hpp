#pragma once

#include "cli/options.hpp"
#include "os/error.hpp"
#include "report/html/page.hpp"

namespace furrow::cli {

/// A report as a page.
class HtmlOptions {
public:
    void add_to(Options& options) {
        options.value("--html", "FILE", file_,
                      "Write a page for a browser, with a timeline and a flame graph");
        options.value("--zoom", "BEGIN,END", zoom_,
                      "Give the page's timeline to these seconds from the start");
        options.flag("--no-source", omits_source_, "Quote no source code in the page");
    }

    std::optional<report::html::PageOptions> page() const {
        if (!file_ && (zoom_ || omits_source_))
            throw UsageError(std::string(zoom_ ? "--zoom" : "--no-source") + " applies only to --html");
        if (!file_) return std::nullopt;
        report::html::require_page();
        return {{.file = file_ == "-" ? std::nullopt : file_,
                 .interval = zoom_ ? report::html::parse_interval(*zoom_) : analysis::Interval(),
                 .quotes_source = !omits_source_}};
    }

private:
    std::optional<std::string> file_;
    std::optional<std::string> zoom_;
    bool omits_source_ = false;
};

}  // namespace furrow::cli
