#pragma once

#include "ctf/reader/catalog.hpp"

namespace furrow::analysis {

/// Which stretches of time a trace has twice, as snapshots that overlap do, and which it lacks events of.
class Coverage {
public:
    /// Knows of no gap.
    Coverage() = default;
    /// Reads the headers of all packets, and all events if some streams repeat others.
    explicit Coverage(ctf::Catalog& catalog);

    /// By stream: how many of its first events another stream has too. Empty if no stream repeats any.
    const std::vector<uint64_t>& repeats() const { return repeats_; }
    /// Whether events are missing between two snapshots.
    bool has_gaps_between_snapshots() const { return has_gaps_between_snapshots_; }

    bool has_gaps() const { return !gaps_.empty(); }
    /// The earliest time from `span.begin` on at which the stream has lost events. Nothing if it has lost
    /// none before `span.end`.
    std::optional<int64_t> first_gap(size_t stream, ctf::TimeRange span) const;
    /// Whether any stream of the same recording has lost events in that time.
    bool has_gap_anywhere(size_t stream, ctf::TimeRange span) const;

private:
    /// Sorted, and apart from each other.
    using Gaps = std::vector<ctf::TimeRange>;
    struct Extent;

    Extent scan(const ctf::Stream& stream);
    void count_events(ctf::Catalog& catalog, std::vector<Extent>& extents);
    void join(std::vector<Extent*>& copies);

    std::vector<uint64_t> repeats_;
    bool has_gaps_between_snapshots_ = false;
    /// These two by stream.
    std::vector<uint32_t> origins_;
    std::vector<Gaps> gaps_;
    /// By origin.
    std::vector<Gaps> all_gaps_;
};

}  // namespace furrow::analysis
