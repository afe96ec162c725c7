#include "compat/xml/vocabulary.hpp"

#include <fmt/core.h>
#include <linux/perf_event.h>

#include <algorithm>
#include <map>

#include "os/error.hpp"
#include "session/model/channel_attributes.hpp"
#include "session/model/contexts.hpp"
#include "session/model/names.hpp"
#include "shm/context_types.hpp"
#include "text/printable.hpp"

namespace furrow::xml {
namespace {

/// Keeps the field's name if that came from such a name.
std::string raw_counter_name(uint64_t config, const std::string& field_name) {
    constexpr std::string_view prefix = "perf_thread_raw_r";
    const size_t end = field_name.find('_', prefix.size());
    if (field_name.starts_with(prefix) && end != std::string::npos) {
        const std::string digits = field_name.substr(prefix.size(), end - prefix.size());
        if (std::strtoull(digits.c_str(), nullptr, 16) == config)
            return "perf:thread:raw:r" + digits + ":" + field_name.substr(end + 1);
    }
    return fmt::format("perf:thread:raw:r{:x}:{}", config, field_name);
}

}  // namespace

std::string as_constant(std::string word) {
    std::ranges::transform(word, word.begin(),
                           [](unsigned char letter) { return letter == '-' ? '_' : std::toupper(letter); });
    return word;
}

void add_map_channel(Element parent, const session::MapChannel& map) {
    const Element element = parent.add("map_channel")
                                .set("name", map.name)
                                .set("key_type", "STRING")
                                .set("value_type", value_type_names[static_cast<size_t>(map.value_type)])
                                .set("update_policy", counts_each_rule_names[map.counts_each_rule ? 1 : 0])
                                .set("max_entry_count", map.max_keys)
                                .set("buffer_ownership", name_of(map.scheme));
    if (map.scheme != shm::Scheme::per_user)
        element.set("dead_group_policy", drops_ended_processes_names[map.drops_ended_processes ? 1 : 0]);
}

void describe_context(Element context, const std::string& name) {
    const shm::ContextConfig config = session::parse_context(name);
    if (config.kind == shm::ContextKind::counter) {
        context.add("perf")
            .set("type", config.counter_type)
            .set("config", config.counter_config)
            .set("name", session::as_identifier(name));
    } else if (config.kind == shm::ContextKind::application) {
        const std::string both = name.substr(shm::application_prefix.size());
        const size_t colon = both.find(':');
        context.add("app")
            .set("provider_name", both.substr(0, colon))
            .set("ctx_name", both.substr(colon + 1));
    } else {
        context.set("type", as_constant(name));
    }
}

std::string counter_name(uint32_t type, uint64_t config, const std::string& field_name) {
    if (type == PERF_TYPE_RAW) return raw_counter_name(config, field_name);
    std::string found;
    for (const std::string& name : session::context_names()) {
        const shm::ContextConfig known = session::parse_context(name);
        if (known.kind != shm::ContextKind::counter || known.counter_type != type ||
            known.counter_config != config)
            continue;
        if (found.empty() || session::as_identifier(name).ends_with(field_name)) found = name;
    }
    if (!found.empty()) return found;
    throw UsageError(fmt::format("the counter {} (type {}, config {}) is not supported",
                                 text::in_quotes(field_name), type, config));
}

void describe_attributes(Element parent, const session::Channel& channel, uint64_t live_timer) {
    // Each name and value, by its place.
    std::map<int, std::pair<const char*, std::string>> elements{
        {0, {"overwrite_mode", channel.overwrite ? "OVERWRITE" : "DISCARD"}},
        {7, {"output_type", "MMAP"}},
        {10, {"live_timer_interval", std::to_string(std::min<uint64_t>(live_timer, UINT32_MAX))}}};
    for (const session::ChannelAttribute& each : session::channel_attributes()) {
        if (each.xml_place < 0) continue;
        const uint64_t value = channel.*each.member;
        const int64_t timeout =
            std::min(session::timeout_in_microseconds(value), static_cast<int64_t>(each.xml_limit));
        const bool is_timeout = each.unit == session::ChannelAttribute::Unit::timeout;
        elements[each.xml_place] = {each.xml_name, is_timeout
                                                       ? std::to_string(timeout)
                                                       : std::to_string(std::min(value, each.xml_limit))};
    }
    for (const auto& [place, element] : elements) parent.set(element.first, element.second);
}

void describe_schedule(Element parent, session::RotationSchedule schedule) {
    if (schedule.microseconds != 0) parent.add("periodic").set("time_us", schedule.microseconds);
    if (schedule.bytes != 0) parent.add("size_threshold").set("bytes", schedule.bytes);
}

Element add_tracker(Element trackers, shm::Attribute attribute) {
    const std::string name = attribute_names[static_cast<size_t>(attribute)];
    return trackers.add((name + "_process_attr_tracker").c_str()).add("process_attr_values");
}

void describe_tracked(Element parent, const std::string& value) {
    parent.set(value.find_first_not_of("0123456789") == std::string::npos ? "id" : "name", value);
}

}  // namespace furrow::xml
