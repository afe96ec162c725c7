#pragma once

#include "ctf/trace_class.hpp"
#include "session/model/names.hpp"
#include "session/model/settings.hpp"
#include "shm/blob.hpp"

// The shape of Furrow's traces. It is LTTng-UST's, down to the names and the keys of the environment,
// because analysis tools choose their behaviour by those.
namespace furrow::collector {

/// Whose events a trace holds.
struct TraceOwner {
    struct Process {
        std::string name;
        std::string command;
        int64_t id = 0;
        time_t since = 0;
    };

    std::string set_name;
    uint32_t user = 0;
    /// Set only for per-process buffers.
    std::optional<Process> process = {};

    /// The trace's path within a chunk. Two owners can get the same path, which the caller must resolve.
    std::string folder() const;
};

ctf::Uuid uuid_of_trace(const session::TraceSettings& settings, const TraceOwner& owner);
ctf::TraceClass class_of_trace(const session::TraceSettings& settings, const TraceOwner& owner);
ctf::StreamClass class_of_channel(const session::TraceSettings& settings, uint32_t channel,
                                  const shm::Blob& config, shm::Slice<shm::ContextConfig> contexts);

/// The header and context with which each packet starts.
struct [[gnu::packed]] PacketHeader {
    uint32_t magic;
    ctf::Uuid uuid;
    uint32_t stream_id;
    uint64_t stream_instance_id;
    uint64_t timestamp_begin;
    uint64_t timestamp_end;
    uint64_t content_size;
    uint64_t packet_size;
    uint64_t packet_seq_num;
    uint64_t events_discarded;
    uint32_t cpu_id;
};

/// For an event whose id fits, and that comes less than 2^32 nanoseconds after the one before.
struct [[gnu::packed]] CompactEventHeader {
    uint16_t id;
    uint32_t timestamp;
};

struct [[gnu::packed]] ExtendedEventHeader {
    static constexpr uint16_t mark = 65535;
    uint16_t is_extended = mark;
    uint32_t id;
    uint64_t timestamp;
};

}  // namespace furrow::collector
