#include "collector/live_pace.hpp"

namespace furrow::collector {

namespace {

/// babeltrace2 2.0 makes room for the lengths of sequences when it opens a stream, and crashes if many more
/// are declared later. So a trace stays hidden until its first event, when its program has described itself.
bool is_shown(const BufferSet& set) {
    bool has_packets = false;
    for (const auto& channel : set.channels()) {
        channel->for_each_stream([&](const StreamWriter& stream) {
            has_packets =
                has_packets || stream.progress().sequence_number != 0 || stream.progress().tally.lost() != 0;
        });
    }
    return has_packets || set.undelivered_events() != 0;
}

}  // namespace

void LivePace::announce_streams() const {
    if (!is_live()) return;
    uint64_t latest = 0;
    std::vector<StreamWriter*> unknown;
    std::vector<StreamWriter*> firsts;
    sets_.for_each_set([&](const BufferSet& set) {
        if (!is_shown(set)) return;
        for (const auto& channel : set.channels()) {
            channel->for_each_stream([&, is_first = true](StreamWriter& stream) mutable {
                latest = std::max(latest, stream.progress().time);
                if (stream.progress().place.packets == 0) unknown.push_back(&stream);
                if (std::exchange(is_first, false)) firsts.push_back(&stream);
            });
        }
    });
    if (unknown.empty()) return;
    for (StreamWriter* stream : unknown) stream->announce(latest);
    link_.publish_streams();
    // The relay tells a viewer of new streams only with a packet of a stream that the viewer already reads.
    for (StreamWriter* stream : firsts) stream->announce(latest);
    // Each packet waits for the relay to name its stream, which would otherwise take a round of the
    // collector.
    link_.wait_for_acknowledgement(100 * os::millisecond);
}

void LivePace::tell_quiet_streams(uint64_t time, bool at_once) {
    if (!is_live() || !link_.is_open() || (!at_once && os::monotonic_now() < beacon_at_)) return;
    // The relay ignores a beacon while a packet is on its way.
    link_.wait_for_acknowledgement(5 * os::millisecond);
    // Each gets a time of its own, since babeltrace2 warns of two that it cannot put in order.
    sets_.for_each_channel([&](ChannelCollector& channel) {
        channel.for_each_stream([&](StreamWriter& stream) {
            if (!channel.has_waiting_events(stream)) stream.tell_quiet(++time);
        });
    });
    beacon_at_ = os::monotonic_now() + beacon_interval_;
}

}  // namespace furrow::collector
