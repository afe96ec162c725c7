#pragma once

#include "analysis/timeline/overview.hpp"
#include "report/html/particulars.hpp"

namespace furrow::report::html {

/// Labels the names in the timeline, beginning with those that cover most of it.
class TimelineWriter {
public:
    TimelineWriter(const analysis::Pass& pass, analysis::OverviewBuilder& timeline, Lists& lists);

    /// Merges slices, and leaves out particulars, until the timeline and the lists fit into `capacity` bytes.
    /// `omissions` are those of the page's other parts.
    void write(io::JsonWriter& json, size_t capacity, analysis::Interval interval,
               std::vector<std::string> omissions);

private:
    struct Heading {
        const analysis::Thread* thread;
        /// In the list of threads.
        uint32_t index;
    };

    uint32_t add_label(analysis::TrackKind kind, uint32_t name);
    void add_particulars(size_t capacity);
    std::string pack_row(const analysis::SliceRow& row, analysis::TrackKind kind) const;
    std::string threads_json() const;
    void write_track(io::JsonWriter& json, uint32_t thread, size_t kind) const;

    analysis::Timeline& timeline_;
    analysis::Overview& overview_;
    Lists& lists_;
    /// In the order in which they are shown.
    std::vector<Heading> headings_;
    /// By kind of track and name.
    analysis::WordMap<analysis::WordPair, uint32_t> labels_of_names_;
    /// In the list of particulars.
    std::unordered_map<const analysis::StoredSlice*, uint32_t> particulars_;
    size_t unlabelled_ = 0;
};

}  // namespace furrow::report::html
