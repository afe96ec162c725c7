#pragma once

#include "cli/sessions/common.hpp"
#include "control/maps.hpp"

namespace furrow::cli {

/// A session's counters, as they were at about one moment.
struct MapValues {
    std::vector<session::MapChannel> channels;
    std::vector<control::CounterGroup> groups;

    /// Warns of increments that found no key.
    static MapValues of(const SessionChoice& choice);
};

/// Counters have 64 bits. This is what one of the channel's type would show.
struct ShownCount {
    int64_t value;
    bool has_overflowed;

    static ShownCount of(uint64_t count, const session::MapChannel& channel);
};

}  // namespace furrow::cli
