#pragma once

#include "analysis/timeline/overview.hpp"
#include "report/html/labels.hpp"

namespace furrow::report::html {

/// Labels the names in the timeline, beginning with those that cover most of it.
class TimelineWriter {
public:
    TimelineWriter(const analysis::Pass& pass, analysis::OverviewBuilder& timeline, Labels& labels);

    /// Merges slices until they fit into `capacity` bytes. `omissions` are those of the page's other parts.
    void write(io::JsonWriter& json, size_t capacity, analysis::Interval interval,
               std::vector<std::string> omissions);

private:
    struct Heading {
        const analysis::Thread* thread;
        uint32_t process_label;
        uint32_t label;
    };

    uint32_t add_label(analysis::TrackKind kind, uint32_t name);
    std::string threads_json() const;
    void write_track(io::JsonWriter& json, uint32_t thread, size_t kind) const;

    analysis::Timeline& timeline_;
    analysis::Overview& overview_;
    Labels& labels_;
    /// In the order in which they are shown.
    std::vector<Heading> headings_;
    /// By kind of track and name.
    analysis::WordMap<analysis::WordPair, uint32_t> labels_of_names_;
    size_t unlabelled_ = 0;
};

}  // namespace furrow::report::html
