#include "collector/trace_layout.hpp"

#include "os/clock.hpp"
#include "os/error.hpp"
#include "os/host.hpp"
#include "shm/context_types.hpp"

namespace furrow::collector {
namespace {

using ctf::Role;
using ctf::unsigned_integer;

constexpr const char* clock_name = "monotonic";

ctf::FieldClass number_for(Role role, unsigned bits = 64) { return unsigned_integer(bits).with_role(role); }

ctf::FieldClass event_header() {
    constexpr uint64_t mark = ExtendedEventHeader::mark;
    const ctf::FieldClass id =
        number_for(Role::event_class_id, 16)
            .with_mappings({{"compact", {{0, mark - 1}}}, {"extended", {{mark, mark}}}});
    const ctf::FieldClass compact = ctf::structure({{"timestamp", number_for(Role::timestamp, 32)}});
    const ctf::FieldClass extended = ctf::structure(
        {{"id", number_for(Role::event_class_id, 32)}, {"timestamp", number_for(Role::timestamp)}});
    return ctf::structure(
               {{"id", id}, {"v", ctf::variant("id", id, {{"compact", compact}, {"extended", extended}})}})
        .with_alignment(8);
}

ctf::ClockClass monotonic_clock(const TraceSettings& settings) {
    constexpr auto second = static_cast<int64_t>(os::second);
    const int64_t rest = (settings.epoch_offset % second + second) % second;
    return {.name = clock_name,
            .description = "Monotonic Clock",
            .uuid = ctf::parse_uuid(settings.boot_id),
            .offset_seconds = (settings.epoch_offset - rest) / second,
            .offset_cycles = static_cast<uint64_t>(rest)};
}

}  // namespace

TraceSettings TraceSettings::for_new_session(std::string name, ctf::Format format) {
    return {.name = std::move(name),
            .format = format,
            .identity = os::random_number(),
            .host = os::host_name(),
            .created = os::local_time("%Y%m%dT%H%M%S%z"),
            .boot_id = os::boot_id(),
            .start_time = os::monotonic_now(),
            .epoch_offset = os::monotonic_epoch_offset()};
}

std::string TraceOwner::folder() const { return "ust/uid/" + std::to_string(user) + "/64-bit"; }

ctf::Uuid uuid_of_trace(const TraceSettings& settings, const TraceOwner& owner) {
    const std::string seed = std::to_string(settings.identity) + owner.set_name;
    auto uuid =
        std::bit_cast<ctf::Uuid>(std::array{shm::checksum(seed), shm::checksum(seed + settings.created)});
    // The marks of a random UUID.
    uuid[6] = (uuid[6] & 0x0FU) | 0x40U;
    uuid[8] = (uuid[8] & 0x3FU) | 0x80U;
    return uuid;
}

ctf::TraceClass class_of_trace(const TraceSettings& settings, const TraceOwner& owner) {
    return {.format = settings.format,
            .uuid = uuid_of_trace(settings, owner),
            .environment = {{"domain", "ust"},
                            {"tracer_name", "lttng-ust"},
                            {"tracer_major", 2},
                            {"tracer_minor", 13},
                            {"tracer_buffering_scheme", "uid"},
                            {"tracer_buffering_id", owner.user},
                            {"architecture_bit_width", 64},
                            {"trace_name", settings.name},
                            {"trace_creation_datetime", settings.created},
                            {"hostname", settings.host},
                            {"furrow_version", FURROW_VERSION}},
            .packet_header = ctf::structure({{"magic", number_for(Role::magic, 32)},
                                             {"uuid", ctf::trace_uuid()},
                                             {"stream_id", number_for(Role::stream_class_id, 32)},
                                             {"stream_instance_id", number_for(Role::stream_id)}}),
            .clocks = {monotonic_clock(settings)}};
}

ctf::StreamClass class_of_channel(uint32_t channel, const shm::Items<shm::ContextConfig>& contexts) {
    ctf::StreamClass stream{
        .id = channel,
        .clock = clock_name,
        .packet_context = ctf::structure({{"timestamp_begin", number_for(Role::timestamp)},
                                          {"timestamp_end", number_for(Role::end_timestamp)},
                                          {"content_size", number_for(Role::content_size)},
                                          {"packet_size", number_for(Role::packet_size)},
                                          {"packet_seq_num", number_for(Role::sequence_number)},
                                          {"events_discarded", number_for(Role::discarded_events)},
                                          {"cpu_id", unsigned_integer(32)}}),
        .event_header = event_header()};
    std::vector<ctf::Member> members;
    for (const shm::ContextConfig context : contexts) {
        const shm::ContextType* type = shm::find_context(context.kind);
        if (type == nullptr) throw Error("the session's config names an unknown context");
        members.push_back(
            {std::string(type->name),
             type->form == shm::ContextType::text
                 ? ctf::text_array(type->size)
                 : ctf::integer(type->size * 8U, type->form == shm::ContextType::signed_number)});
    }
    if (!members.empty()) stream.common_context = ctf::structure(std::move(members));
    return stream;
}

}  // namespace furrow::collector
