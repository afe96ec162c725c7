#pragma once

#include "ctf/trace_class.hpp"
#include "shm/blob.hpp"

// The shape of Furrow's traces. It is LTTng-UST's, down to the names and the keys of the environment,
// because analysis tools choose their behaviour by those.
namespace furrow::collector {

/// For strftime(): how traces and the names of chunks tell a time.
inline constexpr const char* date_format = "%Y%m%dT%H%M%S%z";

/// What a clock plug-in says of itself.
struct PlugInClock {
    /// 0 if there is no plug-in.
    uint64_t frequency = 0;
    std::string name;
    std::string description;
    std::string uuid;
};

/// What stays the same for all of a session's traces.
struct TraceSettings {
    std::string name;
    ctf::Format format = ctf::Format::ctf_1_8;
    /// Random. The UUIDs of the traces derive from it.
    uint64_t identity = 0;
    std::string host;
    std::string created;
    /// The UUID of the clock, by which readers know that a kernel trace shares it.
    std::string boot_id;
    /// No event is earlier than this reading of the clock. The nanoseconds from the epoch to its zero.
    uint64_t start_time = 0;
    int64_t epoch_offset = 0;
    /// The clock is that of the time namespace in which the session was created, this far ahead of the
    /// host's.
    int64_t namespace_offset = 0;
    /// In place of CLOCK_MONOTONIC.
    PlugInClock plug_in = {};

    static TraceSettings for_new_session(std::string name, ctf::Format format);
    /// Nothing if `created` is damaged.
    std::optional<time_t> creation_time() const;
};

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
    /// If the buffers are its own.
    std::optional<Process> process = {};

    /// Below a chunk. Another owner may want the same.
    std::string folder() const;
};

/// Whether it can start the names of stream files.
bool is_channel_name(std::string_view name);

/// For a field or a clock. "perf:thread:page-fault" gives perf_thread_page_fault, and "$app.shop:user" gives
/// _app_shop_user.
std::string as_identifier(std::string_view typed_name);

ctf::Uuid uuid_of_trace(const TraceSettings& settings, const TraceOwner& owner);
ctf::TraceClass class_of_trace(const TraceSettings& settings, const TraceOwner& owner);
ctf::StreamClass class_of_channel(const TraceSettings& settings, uint32_t channel, const shm::Blob& config,
                                  shm::Slice<shm::ContextConfig> contexts);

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
