#pragma once

#include <map>

#include "ctf/reader/catalog.hpp"

namespace furrow::ctf {

struct Tally {
    uint64_t events = 0;
    uint64_t discarded = 0;
    /// The part of `discarded` that was overwritten: see Notice::is_overwriting.
    uint64_t overwritten = 0;
    uint64_t lost_packets = 0;
    /// Events may have been discarded before the first packet that is left.
    bool has_unknown_losses = false;

    /// The discarded events that found the buffer full, as opposed to those that were overwritten.
    uint64_t refused() const { return discarded - overwritten; }

    /// Takes in a loss; any other notice changes nothing.
    void add(const Notice& notice);
    void add(const Tally& other);
    /// One for each kind of loss that there is.
    std::vector<std::string> warnings() const;
};

struct EventCounts {
    /// By Stream::number.
    std::vector<uint64_t> by_stream;
    std::map<std::string, uint64_t> by_name;
    /// The earliest and the latest event's times.
    std::optional<TimeRange> span;
};

/// Reads every event. Losses and damage go to the catalog's handler, and `note_progress` gets bytes.
EventCounts count_events(const Catalog& catalog, const std::function<void(uint64_t)>& note_progress);

}  // namespace furrow::ctf
