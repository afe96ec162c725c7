#include "session/model/codec.hpp"

#include "os/error.hpp"
#include "session/model/channel_attributes.hpp"
#include "session/model/stored.hpp"

namespace furrow::session {

template <typename Visit>
void visit_members(Channel& channel, Visit visit) {
    visit("name", channel.name);
    visit("enabled", channel.enabled);
    visit("overwrite", channel.overwrite);
    visit("contexts", channel.contexts);
    visit("rules", channel.rules);
    visit("sealed", channel.sealed);
    for (const ChannelAttribute& each : channel_attributes()) visit(each.stored_key, channel.*each.member);
}
FURROW_STORED_BY_KEYS(Channel)

FURROW_STORED(Tracker::Value, number, text)
FURROW_STORED(Tracker, allows_all, allowed)
FURROW_STORED(RotationSchedule, microseconds, bytes)
FURROW_STORED(ArchivePolicy, max_count, max_bytes, packs)
FURROW_STORED(MapChannel, name, value_type, max_keys, counts_each_rule, scheme, drops_ended_processes)
FURROW_STORED(Definition, identity, clock, cpus, scheme, is_held, is_trigger, has_started, channels, trackers,
              rotation, is_native, contexts, map_channels, profile_rate, archives)
FURROW_STORED(PlugInClock, frequency, name, description, uuid)
FURROW_STORED(TraceSettings, name, format, identity, host, created, boot_id, start_time, epoch_offset,
              namespace_offset, plug_in, has_metadata_packets)
FURROW_STORED(Settings, trace, takes_snapshots, output, live_timer, snapshot_output, snapshot_outputs_added)

namespace {

constexpr const char* damaged = "a file of the session is damaged";

std::string widen(const std::string& bytes) {
    std::string text;
    for (const unsigned char byte : bytes) {
        if (byte >= 0x80) text += static_cast<char>(0xC0U | byte >> 6U);
        text += static_cast<char>(byte >= 0x80 ? byte & 0xBFU : byte);
    }
    return text;
}

std::string narrow(const std::string& text) {
    std::string bytes;
    for (size_t at = 0; at < text.size(); ++at) {
        const auto first = static_cast<unsigned char>(text[at]);
        bytes += static_cast<char>(first < 0x80 ? first : first << 6U | (text[++at] & 0x3F));
    }
    return bytes;
}

void change_strings(nlohmann::json& value, std::string (*change)(const std::string&), int depth = 0) {
    if (depth > 16) throw Error(damaged);
    if (value.is_string()) value = change(value.get_ref<const std::string&>());
    if (!value.is_structured()) return;
    for (nlohmann::json& inner : value) change_strings(inner, change, depth + 1);
}

}  // namespace

std::string encode_json(nlohmann::json value) {
    change_strings(value, widen);
    return value.dump();
}

void decode_json(std::string_view bytes, const std::function<void(const nlohmann::json&)>& take) {
    try {
        nlohmann::json value = nlohmann::json::parse(bytes);
        change_strings(value, narrow);
        take(value);
    } catch (const nlohmann::json::exception&) {
        throw Error(damaged);
    }
}

}  // namespace furrow::session

FURROW_CODED(furrow::session::Definition);
FURROW_CODED(furrow::session::Settings);
FURROW_CODED(furrow::session::Channel);
FURROW_CODED(furrow::session::Rule);
FURROW_CODED(std::vector<std::string>);
