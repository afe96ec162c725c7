#include "analysis/trackers/coverage.hpp"

#include <algorithm>

#include "analysis/model/containers.hpp"
#include "analysis/model/origins.hpp"
#include "ctf/reader/cursor.hpp"
#include "ctf/reader/stream_scanner.hpp"

namespace furrow::analysis {
namespace {

/// Whether it is in the folder of a rotation's chunk, such as 20260105T101500+0000-20260105T101600+0000-3.
/// What a stream had before is then in the chunk before.
bool is_chunk(const ctf::Trace& trace) {
    std::filesystem::path folder = std::filesystem::absolute(trace.folder);
    while (folder.has_relative_path() && folder.filename() != "ust" && folder.filename() != "kernel")
        folder = folder.parent_path();
    const std::string name = folder.parent_path().filename();
    return name.size() > 21 && name.find_first_not_of("0123456789") == 8 && name[8] == 'T' && name[20] == '-';
}

void normalize(std::vector<ctf::TimeRange>& gaps) {
    std::ranges::sort(gaps, {}, &ctf::TimeRange::begin);
    std::vector<ctf::TimeRange> apart;
    for (const ctf::TimeRange& gap : gaps) {
        if (apart.empty() || apart.back().end < gap.begin) apart.push_back(gap);
        apart.back().end = std::max(apart.back().end, gap.end);
    }
    gaps = std::move(apart);
}

/// The events at the two ends of a gap are in the trace. So a span that only touches it has lost nothing.
std::optional<int64_t> first_in(const std::vector<ctf::TimeRange>& gaps, ctf::TimeRange span) {
    const auto gap = std::ranges::upper_bound(gaps, span.begin, {}, &ctf::TimeRange::end);
    if (gap == gaps.end() || gap->begin >= span.end) return std::nullopt;
    return std::max(gap->begin, span.begin);
}

}  // namespace

/// What one stream holds of its buffer.
struct Coverage::Extent {
    const ctf::Stream* stream = nullptr;
    ctf::TimeRange times{INT64_MAX, INT64_MIN};
    bool lacks_start = false;
    /// The number of its first event among all that the buffer has had, modulo 2^32. Unknown for some.
    std::optional<uint32_t> first_event = {};
    uint64_t events = 0;
    /// The end of the copy before it, and how many of its events are not after that.
    int64_t earlier_end = INT64_MIN;
    uint64_t earlier_events = 0;
};

Coverage::Coverage(ctf::Catalog& catalog) {
    Origins origins;
    std::vector<Extent> extents(catalog.streams().size());
    // By origin, channel and CPU.
    std::map<std::tuple<uint32_t, uint64_t, uint64_t>, std::vector<Extent*>> buffers;
    for (const auto& stream : catalog.streams()) {
        if (stream->files.empty()) continue;
        const uint32_t origin = element(origins_, stream->number) = origins.of(*stream);
        Extent& extent = extents[stream->number] = scan(*stream);
        const bool is_furrows =
            stream->files[0]->trace->layout->type.environment_text("furrow_version").has_value();
        if (extent.times.begin <= extent.times.end)
            buffers[{origin, stream->class_id, is_furrows && stream->id ? *stream->id : ~stream->number}]
                .push_back(&extent);
    }
    bool has_copies = false;
    for (auto& [key, copies] : buffers) {
        std::ranges::sort(copies, {}, [](const Extent* copy) { return copy->times.end; });
        for (size_t index = 1; index < copies.size(); ++index)
            copies[index]->earlier_end = copies[index - 1]->times.end;
        has_copies = has_copies || copies.size() > 1;
    }
    if (has_copies) count_events(catalog, extents);
    for (auto& [key, copies] : buffers) join(copies);
    for (size_t stream = 0; stream < gaps_.size(); ++stream) {
        normalize(gaps_[stream]);
        std::ranges::copy(gaps_[stream], std::back_inserter(element(all_gaps_, origins_[stream])));
    }
    for (Gaps& gaps : all_gaps_) normalize(gaps);
}

/// Events that were overwritten lie before the packet that counts them, and those that found the buffer full
/// lie after it. A packet does not say which.
Coverage::Extent Coverage::scan(const ctf::Stream& stream) {
    Extent extent{&stream};
    const ctf::StreamFile& file = *stream.files[0];
    extent.lacks_start = file.sequence_number != 0 && !is_chunk(*file.trace);
    if (file.sequence_number != 1)
        extent.first_event = static_cast<uint32_t>(std::max<uint64_t>(file.sequence_number, 1) - 1);
    ctf::StreamScanner scanner(stream, {}, true);
    std::vector<ctf::Notice> notices;
    int64_t last_end = INT64_MIN;
    for (; const std::optional<ctf::Packet> packet = scanner.next(notices); notices.clear()) {
        const ctf::PacketHeader& header = packet->header;
        if (header.begin == ctf::no_time || header.end == ctf::no_time) continue;
        for (const ctf::Notice& notice : notices) {
            if (notice.kind == ctf::Notice::Kind::warning) continue;
            Gaps& gaps = element(gaps_, stream.number);
            if (notice.is_overwriting) extent.first_event.reset();
            if (packet->has_events() && last_end < header.begin) gaps.push_back({last_end, header.begin});
            const int64_t full_at = packet->has_events() ? header.end : std::max(last_end, header.begin - 1);
            if (notice.kind == ctf::Notice::Kind::discarded_events && !notice.is_overwriting)
                gaps.push_back({full_at - 1, full_at + 1});
        }
        if (!packet->has_events()) {
            if (!extent.lacks_start && last_end == INT64_MIN) last_end = header.begin;
            continue;
        }
        extent.times = {std::min(extent.times.begin, header.begin), last_end = header.end};
    }
    return extent;
}

void Coverage::count_events(ctf::Catalog& catalog, std::vector<Extent>& extents) {
    ctf::Cursor cursor(catalog);
    while (const ctf::Event* event = cursor.next()) {
        Extent& extent = extents[event->stream->number];
        ++extent.events;
        extent.earlier_events += event->time <= extent.earlier_end ? 1 : 0;
    }
}

/// Each snapshot turns the counter into times anew, so the same event may differ by a little. Its number does
/// not.
void Coverage::join(std::vector<Extent*>& copies) {
    for (size_t index = 0; index < copies.size(); ++index) {
        const Extent& copy = *copies[index];
        uint64_t repeated = copy.earlier_events;
        bool follows_gap = copy.lacks_start && repeated == 0;
        if (index > 0 && copy.first_event && copies[index - 1]->first_event) {
            const Extent& earlier = *copies[index - 1];
            const auto overlap =
                static_cast<int32_t>(*earlier.first_event + earlier.events - *copy.first_event);
            repeated = std::min<uint64_t>(std::max(overlap, 0), copy.events);
            follows_gap = overlap < 0;
        }
        if (repeated != 0) element(repeats_, copy.stream->number) = repeated;
        if (!follows_gap) continue;
        for (const Extent* each : copies)
            element(gaps_, each->stream->number).push_back({copy.earlier_end, copy.times.begin});
        has_gaps_between_snapshots_ = has_gaps_between_snapshots_ || index > 0;
    }
    if (!repeats_.empty()) repeats_.resize(origins_.size());
}

std::optional<int64_t> Coverage::first_gap(size_t stream, ctf::TimeRange span) const {
    return stream < gaps_.size() ? first_in(gaps_[stream], span) : std::nullopt;
}

bool Coverage::has_gap_anywhere(size_t stream, ctf::TimeRange span) const {
    return origins_[stream] < all_gaps_.size() && first_in(all_gaps_[origins_[stream]], span);
}

}  // namespace furrow::analysis
