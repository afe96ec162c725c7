#pragma once

#include "collector/buffer_sets.hpp"

// What a relay's live viewers need. They merge the streams as those arrive, so they wait for each stream that
// they know, and fail if one brings an event from before what they have shown.
namespace furrow::collector {

/// Before a round's packets: begins the streams that are new, at a time that no viewer has passed.
void announce_streams(const BufferSets& sets);

/// Lets viewers go on up to `time`, in the streams that have nothing older left to write.
void tell_quiet_streams(const BufferSets& sets, uint64_t time);

}  // namespace furrow::collector
