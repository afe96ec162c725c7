#pragma once

#include "cli/options.hpp"
#include "export/page/page.hpp"
#include "os/error.hpp"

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

    std::optional<exports::page::PageOptions> page() const {
        if (!file_ && (zoom_ || omits_source_))
            throw UsageError(std::string(zoom_ ? "--zoom" : "--no-source") + " applies only to --html");
        if (!file_) return std::nullopt;
        exports::page::require_page();
        return {{.file = file_ == "-" ? std::nullopt : file_,
                 .stretch = zoom_ ? exports::page::parse_stretch(*zoom_) : exports::page::Stretch(),
                 .quotes_source = !omits_source_}};
    }

private:
    std::optional<std::string> file_;
    std::optional<std::string> zoom_;
    bool omits_source_ = false;
};

}  // namespace furrow::cli
