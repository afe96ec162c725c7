#include "ctf/reader/summary.hpp"

#include "ctf/reader/parallel_reader.hpp"
#include "text/quantity.hpp"

namespace furrow::ctf {
namespace {

/// On cache lines of its own, as each thread writes to one for every event.
struct alignas(128) Counter final : EventConsumer {
    Counter(size_t streams, size_t classes) : by_stream(streams + padding), by_class(classes + padding) {}

    void consume(const Event& event, io::ByteBuffer&) override {
        ++by_stream[event.stream->number];
        ++by_class[event.layout->number];
        if (event.time == no_time) return;
        earliest = std::min(earliest, event.time);
        latest = std::max(latest, event.time);
    }

    static constexpr size_t padding = 16;
    std::vector<uint64_t> by_stream;
    std::vector<uint64_t> by_class;
    int64_t earliest = INT64_MAX;
    int64_t latest = INT64_MIN;
};

struct ProgressOnly final : RecordConsumer {
    explicit ProgressOnly(const std::function<void(uint64_t)>& function) : note(function) {}
    bool consume(std::span<const Record* const>) override { return true; }
    bool note_progress(uint64_t bytes) override {
        note(bytes);
        return true;
    }

    const std::function<void(uint64_t)>& note;
};

}  // namespace

void Tally::add(const Notice& notice) {
    if (notice.kind == Notice::Kind::discarded_events)
        add(Tally{.discarded = notice.count,
                  .overwritten = notice.is_overwriting ? notice.count : 0,
                  .has_unknown_losses = notice.count == 0});
    if (notice.kind == Notice::Kind::lost_packets) add(Tally{.lost_packets = notice.count});
}

void Tally::add(const Tally& other) {
    // A damaged counter can be near the largest number.
    const auto saturating_add = [](uint64_t& sum, uint64_t count) {
        sum += std::min(count, UINT64_MAX - sum);
    };
    events += other.events;
    saturating_add(discarded, other.discarded);
    saturating_add(overwritten, other.overwritten);
    saturating_add(lost_packets, other.lost_packets);
    has_unknown_losses |= other.has_unknown_losses;
}

std::vector<std::string> Tally::warnings() const {
    std::vector<std::string> lines;
    if (overwritten > 0)
        lines.push_back("the trace starts in mid-run, after " +
                        text::count_of(overwritten, "overwritten event"));
    if (refused() > 0) lines.push_back("the trace has lost " + text::count_of(refused(), "event"));
    if (lost_packets > 0)
        lines.push_back("the trace has lost " + text::count_of(lost_packets, "whole packet"));
    if (has_unknown_losses) lines.emplace_back("the trace may have lost early events");
    return lines;
}

EventCounts count_events(const Catalog& catalog, const std::function<void(uint64_t)>& note_progress) {
    const std::vector<const EventLayout*> classes = catalog.event_classes();
    const size_t streams = catalog.streams().size();
    std::vector<Counter> counters(reader_thread_count(), Counter(streams, classes.size()));
    std::vector<EventConsumer*> consumers;
    consumers.reserve(counters.size());
    for (Counter& counter : counters) consumers.push_back(&counter);
    ProgressOnly progress(note_progress);
    read_in_parallel(catalog, {}, consumers, progress);

    EventCounts counts{std::vector<uint64_t>(streams), {}, {}};
    TimeRange span{INT64_MAX, INT64_MIN};
    for (const Counter& counter : counters) {
        for (size_t stream = 0; stream < streams; ++stream)
            counts.by_stream[stream] += counter.by_stream[stream];
        for (const EventLayout* layout : classes) {
            if (const uint64_t count = counter.by_class[layout->number])
                counts.by_name[layout->type->name] += count;
        }
        span = {std::min(span.begin, counter.earliest), std::max(span.end, counter.latest)};
    }
    if (span.begin <= span.end) counts.span = span;
    return counts;
}

}  // namespace furrow::ctf
