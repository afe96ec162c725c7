#pragma once

#include <map>
#include <set>
#include <string>

#include "collector/drain/tally.hpp"

namespace furrow::collector {

/// What has become of a session's events.
struct Report {
    /// Keyed by channel number.
    std::map<uint32_t, Tally> channels;
    /// Bytes of the largest event that was too large.
    uint64_t largest_refused = 0;
    /// Whether the traces go to a relay.
    bool is_streamed = false;
    /// Whether a program of another layout version has tried to join. The notices tell which.
    bool has_foreign_programs = false;
    /// Why part of the trace could not be written.
    std::set<std::string> failures;
    /// Warnings from the programs and from the collector.
    std::set<std::string> notices;
    /// The registry's entry for each event that the programs have, recorded or not.
    std::set<std::string> descriptions;

    Tally total() const {
        Tally sum;
        for (const auto& [number, tally] : channels) sum += tally;
        return sum;
    }
};

}  // namespace furrow::collector
