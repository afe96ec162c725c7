#include "session/codec.hpp"

#include <nlohmann/json.hpp>

#include "os/error.hpp"
#include "session/definition.hpp"
#include "session/mailbox.hpp"
#include "session/settings.hpp"
#include "session/triggers/trigger.hpp"

#define FURROW_STORED NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT

namespace furrow::collector {
FURROW_STORED(PlugInClock, frequency, name, description, uuid)
FURROW_STORED(TraceSettings, name, format, identity, host, created, boot_id, start_time, epoch_offset,
              namespace_offset, plug_in)
FURROW_STORED(Tally, kept, bytes, losses)
}  // namespace furrow::collector

namespace furrow::session {

FURROW_STORED(LoggerChoice, pattern, test, level, filter)
FURROW_STORED(Rule, pattern, exclusions, most_severe, least_severe, filter, enabled, logger)
FURROW_STORED(Channel, name, enabled, overwrite, subbuffer_size, subbuffer_count, patience, switch_timer,
              read_timer, monitor_timer, file_size, file_count, contexts, rules, sealed)
FURROW_STORED(Tracker::Value, number, text)
FURROW_STORED(Tracker, allows_all, allowed)
FURROW_STORED(RotationSchedule, microseconds, bytes)
FURROW_STORED(Definition, identity, clock, cpus, scheme, is_held, is_trigger, has_started, channels, trackers,
              rotation)
FURROW_STORED(SnapshotOutput, id, name, folder, most_bytes)
FURROW_STORED(Settings, trace, takes_snapshots, output, live_timer, snapshot_output, snapshot_outputs_added)
FURROW_STORED(Findings, warnings, losses, failures)
FURROW_STORED(Request, kind, name, most_bytes, rings_doorbells, serial)
FURROW_STORED(Reply, serial, is_done, error, folder, number, epoch_offset, tallies, findings)
FURROW_STORED(RatePolicy, count, is_once)
FURROW_STORED(Action, kind, rate, session, snapshot)
FURROW_STORED(Trigger, name, rule, captures, actions)
FURROW_STORED(ActionCounts, done, failed, skipped, last_failure)
FURROW_STORED(TriggerCounts, matches, notifications, actions, warnings)
FURROW_STORED(Capture, name, form, value)
FURROW_STORED(Notification, serial, time, event, captures)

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

template <typename Structure>
std::string encode(const Structure& structure) {
    nlohmann::json value = structure;
    change_strings(value, widen);
    return value.dump();
}

template <typename Structure>
Structure decode(std::string_view bytes) {
    try {
        nlohmann::json value = nlohmann::json::parse(bytes);
        change_strings(value, narrow);
        return value.get<Structure>();
    } catch (const nlohmann::json::exception&) {
        throw Error(damaged);
    }
}

#define FURROW_CODED(Structure)                    \
    template std::string encode(const Structure&); \
    template Structure decode(std::string_view)

FURROW_CODED(Channel);
FURROW_CODED(Definition);
FURROW_CODED(Notification);
FURROW_CODED(Reply);
FURROW_CODED(Request);
FURROW_CODED(Rule);
FURROW_CODED(Settings);
FURROW_CODED(Trigger);
FURROW_CODED(TriggerCounts);
FURROW_CODED(std::vector<std::string>);

}  // namespace furrow::session
