#pragma once

#include "analysis/timeline/overview.hpp"
#include "report/html/labels.hpp"

namespace furrow::report::html {

/// The threads that a page names, each with what `furrow view` needs to pick its events.
class ThreadList {
public:
    ThreadList(const analysis::Pass& pass, const analysis::Overview& overview, Labels& labels);

    /// Returns its index in the list.
    uint32_t add(const analysis::Thread& thread);
    std::string json() const { return std::string(json_.text()) + "]"; }
    size_t size() const { return json_.text().size(); }

private:
    std::string filter_of(const analysis::Thread& thread) const;

    const analysis::Pass& pass_;
    const analysis::Overview& overview_;
    Labels& labels_;
    /// By thread number.
    analysis::WordMap<uint64_t, uint32_t> indexes_;
    /// The folders of each host's traces, as words of a command line. Empty if there is only one host.
    std::map<std::string, std::string> traces_by_host_;
    /// An array that is still open.
    io::JsonWriter json_{{io::JsonDialect::script}};
};

}  // namespace furrow::report::html
