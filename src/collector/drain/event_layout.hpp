#pragma once

#include <vector>

#include "ctf/trace_class.hpp"
#include "shm/blob.hpp"

namespace furrow::collector {

/// Part of a record's content: bytes that go to the trace as they are, then at most one field of varying
/// size.
struct Step {
    enum Then : uint8_t { end, string, sequence, tagged, sequence_once };

    uint64_t fixed_size = 0;
    Then then = end;
    uint8_t count_size = 0;
    uint8_t element_size = 0;
};

/// What a program's description of an event means for the trace, and for reading its records.
struct EventLayout {
    ctf::EventClass event_class;
    /// The last step is always Step::end.
    std::vector<Step> steps;
};

/// Returns the steps that read a channel's context fields.
std::vector<Step> steps_of(const shm::Items<shm::ContextConfig>& contexts);

/// Throws an Error if the description makes no sense.
EventLayout lay_out_event(const shm::Blob& description);

}  // namespace furrow::collector
