#include "collector/sinks/trace_layout.hpp"

#include <algorithm>

#include "os/clock.hpp"
#include "os/error.hpp"
#include "os/host.hpp"
#include "shm/context_types.hpp"
#include "text/printable.hpp"

namespace furrow::collector {
namespace {

using ctf::Role;
using ctf::unsigned_integer;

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

ctf::ClockClass class_of_clock(const session::TraceSettings& settings) {
    constexpr auto second = static_cast<int64_t>(os::second);
    const session::PlugInClock clock =
        settings.plug_in.frequency != 0
            ? settings.plug_in
            : session::PlugInClock{os::second, "monotonic", "Monotonic Clock", settings.boot_id};
    const int64_t rest = (settings.epoch_offset % second + second) % second;
    return {.name = clock.name,
            .description = clock.description,
            .uuid = ctf::parse_uuid(clock.uuid),
            .frequency = clock.frequency,
            .offset_seconds = (settings.epoch_offset - rest) / second,
            .offset_cycles =
                static_cast<uint64_t>(static_cast<__uint128_t>(rest) * clock.frequency / os::second)};
}

/// A tag, and a variant that it selects.
void add_tagged(std::vector<ctf::Member>& members, const std::string& name) {
    std::vector<ctf::Member> options{{"none", ctf::structure({})}};
    for (const bool is_signed : {true, false}) {
        for (const unsigned bits : {8, 16, 32, 64})
            options.push_back(
                {(is_signed ? "int" : "uint") + std::to_string(bits), ctf::integer(bits, is_signed)});
    }
    options.insert(options.end(),
                   {{"float", ctf::real(32)}, {"double", ctf::real(64)}, {"string", ctf::string()}});
    std::vector<ctf::Mapping> labels;
    for (uint64_t tag = 0; tag < options.size(); ++tag)
        labels.push_back({"_" + options[tag].name, {{tag, tag}}});
    const ctf::FieldClass tag = unsigned_integer(8).with_mappings(std::move(labels));
    members.push_back({name + "_tag", tag});
    members.push_back({name, ctf::variant(name + "_tag", tag, std::move(options))});
}

void add_context(std::vector<ctf::Member>& members, shm::ContextKind kind, std::string_view typed_name) {
    const shm::ContextType* type = shm::find_context(kind);
    if (type == nullptr) throw Error("the session's config names an unknown context");
    const std::string name = session::as_identifier(typed_name);
    if (type->form == shm::ContextType::tagged) return add_tagged(members, name);
    members.push_back(
        {name, type->form == shm::ContextType::text
                   ? ctf::text_array(type->size)
                   : ctf::integer(type->size * 8U, type->form == shm::ContextType::signed_number)});
}

}  // namespace

std::string TraceOwner::folder() const {
    if (!process) return "ust/uid/" + std::to_string(user) + "/64-bit";
    std::string name = text::printable(process->name);
    std::replace(name.begin(), name.end(), '/', '_');
    if (name.starts_with('.')) name[0] = '_';
    return "ust/pid/" + name + "-" + std::to_string(process->id) +
           os::local_time("-%Y%m%d-%H%M%S", process->since);
}

ctf::Uuid uuid_of_trace(const session::TraceSettings& settings, const TraceOwner& owner) {
    const std::string seed = std::to_string(settings.identity) + owner.set_name;
    auto uuid =
        std::bit_cast<ctf::Uuid>(std::array{shm::checksum(seed), shm::checksum(seed + settings.created)});
    // The marks of a random UUID.
    uuid[6] = (uuid[6] & 0x0FU) | 0x40U;
    uuid[8] = (uuid[8] & 0x3FU) | 0x80U;
    return uuid;
}

ctf::TraceClass class_of_trace(const session::TraceSettings& settings, const TraceOwner& owner) {
    ctf::TraceClass trace{
        .format = settings.format,
        .uuid = uuid_of_trace(settings, owner),
        .environment = {{"domain", "ust"},
                        {"tracer_name", "lttng-ust"},
                        {"tracer_major", 2},
                        {"tracer_minor", 13},
                        {"tracer_buffering_scheme", owner.process ? "pid" : "uid"},
                        {"tracer_buffering_id", owner.process ? owner.process->id : owner.user},
                        {"architecture_bit_width", 64},
                        {"trace_name", settings.name},
                        {"trace_creation_datetime", settings.created},
                        {"hostname", settings.host},
                        {"furrow_version", FURROW_VERSION}},
        .packet_header = ctf::structure({{"magic", number_for(Role::magic, 32)},
                                         {"uuid", ctf::trace_uuid()},
                                         {"stream_id", number_for(Role::stream_class_id, 32)},
                                         {"stream_instance_id", number_for(Role::stream_id)}}),
        .clocks = {class_of_clock(settings)}};
    if (owner.process) {
        trace.environment.push_back({"vpid", owner.process->id});
        trace.environment.push_back({"procname", owner.process->name});
        trace.environment.push_back(
            {"vpid_datetime", os::local_time(session::date_format, owner.process->since)});
    }
    return trace;
}

ctf::StreamClass class_of_channel(const session::TraceSettings& settings, uint32_t channel,
                                  const shm::Blob& config, shm::Slice<shm::ContextConfig> contexts) {
    ctf::StreamClass stream{
        .id = channel,
        .clock = class_of_clock(settings).name,
        .packet_context = ctf::structure({{"timestamp_begin", number_for(Role::timestamp)},
                                          {"timestamp_end", number_for(Role::end_timestamp)},
                                          {"content_size", number_for(Role::content_size)},
                                          {"packet_size", number_for(Role::packet_size)},
                                          {"packet_seq_num", number_for(Role::sequence_number)},
                                          {"events_discarded", number_for(Role::discarded_events)},
                                          {"cpu_id", unsigned_integer(32)}}),
        .event_header = event_header()};
    std::vector<ctf::Member> members;
    for (const shm::ContextConfig context : config[contexts])
        add_context(members, context.kind, config[context.name]);
    if (!members.empty()) stream.common_context = ctf::structure(std::move(members));
    return stream;
}

}  // namespace furrow::collector
