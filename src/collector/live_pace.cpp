#include "collector/live_pace.hpp"

namespace furrow::collector {

void announce_streams(const BufferSets& sets) {
    uint64_t latest = 0;
    std::vector<StreamWriter*> unknown;
    sets.for_each_stream([&](StreamWriter& stream) {
        latest = std::max(latest, stream.progress().time);
        if (stream.progress().place.packets == 0) unknown.push_back(&stream);
    });
    if (unknown.empty()) return;
    for (StreamWriter* stream : unknown) stream->announce(latest);
    // The relay tells a viewer of new streams only with a packet of a stream that the viewer already reads.
    sets.for_each_channel([latest](ChannelCollector& channel) {
        bool is_first = true;
        channel.for_each_stream([&](StreamWriter& stream) {
            if (std::exchange(is_first, false)) stream.announce(latest);
        });
    });
}

// Each gets a time of its own, since babeltrace2 warns of two that it cannot put in order.
void tell_quiet_streams(const BufferSets& sets, uint64_t time) {
    sets.for_each_channel([&](ChannelCollector& channel) {
        channel.for_each_stream([&](StreamWriter& stream) {
            if (!channel.has_waiting_events(stream)) stream.tell_quiet(++time);
        });
    });
}

}  // namespace furrow::collector
