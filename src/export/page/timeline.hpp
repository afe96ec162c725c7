#pragma once

#include "export/page/labels.hpp"
#include "export/page/recorder.hpp"

namespace furrow::exports::page {

/// Labels the names in the timeline, beginning with those that cover most of it.
class TimelineWriter {
public:
    TimelineWriter(analysis::Walk& walk, History& history, Labels& labels);

    /// Merges slices until they fit into `room` bytes. `omissions` are those of the page's other parts.
    std::string json(size_t room, Stretch stretch, std::vector<std::string> omissions);

private:
    struct Heading {
        const analysis::Thread* thread;
        uint32_t process_label;
        uint32_t label;
    };

    uint32_t add_label(TrackKind kind, uint32_t name);
    std::string threads_json() const;

    analysis::Walk& walk_;
    History& history_;
    Labels& labels_;
    /// In the order in which they are shown.
    std::vector<Heading> headings_;
    /// By kind of track and name.
    analysis::WordMap<analysis::WordPair, uint32_t> labels_of_names_;
    size_t unlabelled_ = 0;
};

}  // namespace furrow::exports::page
