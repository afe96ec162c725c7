#include <algorithm>

#include "compat/xml/session_format.hpp"
#include "compat/xml/triggers.hpp"
#include "compat/xml/vocabulary.hpp"
#include "relay/address.hpp"
#include "text/printable.hpp"

namespace furrow::xml {
namespace {

/// Refuses text that XML cannot hold exactly, since it would load as a different name.
const std::string& exact(const std::string& text) {
    if (representable(text) == text) return text;
    throw Error(text::in_quotes(text) + " has bytes that XML cannot hold");
}

/// LTTng 2.13 saves more contexts than its schema allows, and then refuses its own file.
bool is_in_schema(const std::string& context) {
    return context == "vpid" || context == "vtid" || context == "procname" || context == "pthread_id" ||
           context == "ip" || context.find(':') != std::string::npos;
}

void write_rule(Element event, const session::Rule& rule) {
    event.set("name", exact(rule.name()))
        .set("enabled", rule.enabled)
        .set("type", "TRACEPOINT")
        .set("loglevel_type", name_of(rule.level_test()));
    if (rule.level_test() != session::LevelTest::any) event.set("loglevel", rule.level());
    const std::string& filter = rule.typed_filter();
    if (!filter.empty()) event.set("filter", exact(filter));
    if (rule.exclusions.empty()) return;
    const Element exclusions = event.add("exclusions");
    for (const std::string& exclusion : rule.exclusions) exclusions.set("exclusion", exact(exclusion));
}

/// LTTng 2.13 refuses these elements, so they are left out where they have their defaults.
void write_newer_attributes(Element element, const session::Channel& channel) {
    using Unit = session::ChannelAttribute::Unit;
    for (const session::ChannelAttribute& each : session::channel_attributes()) {
        const uint64_t value = channel.*each.member;
        if (each.xml_place >= 0 || value == session::Channel().*each.member) continue;
        if (each.unit != Unit::reclaim_policy) {
            element.set(each.xml_name, as_constant(each.typed_text(channel)));
        } else if (value == session::reclaim_when_consumed) {
            element.add(each.xml_name).add("consumed");
        } else {
            element.add(each.xml_name).add("periodic").set("age_threshold", value);
        }
    }
}

void write_triggers(Element root, const std::vector<triggers::Trigger>& triggers, bool as_element) {
    if (triggers.empty()) return;
    const Document own("triggers");
    const Element list = as_element ? root.add("triggers") : own.root();
    for (const triggers::Trigger& trigger : triggers) add_saved_trigger(list, trigger);
    if (as_element) return;
    // Without the declaration. All other '>' in its text are escaped, so nothing ends the instruction early.
    const std::string text = own.text(Document::Layout::indented);
    root.instruct(instruction_target, text.substr(text.find("<triggers")));
}

void write_channel(Element element, const session::Channel& channel, uint64_t live_timer) {
    describe_attributes(element.set("name", exact(channel.name)).set("enabled", channel.enabled), channel,
                        live_timer);
    write_newer_attributes(element, channel);
    const Element events = element.add("events");
    for (const session::Rule& rule : channel.rules) write_rule(events.add("event"), rule);
    const Element contexts = element.add("contexts");
    for (const std::string& context : channel.contexts) {
        if (is_in_schema(context)) {
            describe_context(contexts.add("context"), context);
        } else {
            contexts.instruct(instruction_target, "context=" + context);
        }
    }
}

void write_trackers(Element trackers, const session::Definition& definition) {
    for (size_t index = 0; index < shm::attribute_count; ++index) {
        if (definition.trackers[index].allows_all) continue;
        const Element values = add_tracker(trackers, static_cast<shm::Attribute>(index));
        for (const session::Tracker::Value& value : definition.trackers[index].allowed)
            describe_tracked(values.add(attribute_names[index]), exact(value.text));
    }
}

void write_domains(Element domains, const SavedSession& saved) {
    const session::Definition& definition = saved.definition;
    for (const session::Domain each : definition.domains()) {
        const Element domain = domains.add("domain")
                                   .set("type", session::facts_of(each).xml_name)
                                   .set("buffer_type", name_of(definition.scheme));
        const Element channels = domain.add("channels");
        for (const session::Channel& channel : definition.channels) {
            if (channel.domain() == each)
                write_channel(channels.add("channel"), channel, saved.request.live_timer);
        }
        if (each != session::Domain::user) continue;
        const Element maps = definition.map_channels.empty() ? Element() : domain.add("map_channels");
        for (const session::MapChannel& map : definition.map_channels) add_map_channel(maps, map);
        write_trackers(domain.add("process_attr_trackers"), definition);
    }
}

void write_attributes(Element session, const SavedSession& saved) {
    const session::RotationSchedule rotation = saved.definition.rotation;
    const bool rotates = rotation.microseconds != 0 || rotation.bytes != 0;
    if (!rotates && !saved.request.takes_snapshots && saved.request.live_timer == 0) return;
    const Element attributes = session.add("attributes");
    if (saved.request.takes_snapshots) attributes.set("snapshot_mode", true);
    if (saved.request.live_timer != 0) attributes.set("live_timer_interval", saved.request.live_timer);
    if (rotates) describe_schedule(attributes.add("rotation_schedules"), rotation);
}

void write_destination(Element parent, const std::string& output) {
    const Element destination = parent.add("consumer_output").set("enabled", true).add("destination");
    if (relay::is_url(exact(output))) {
        const relay::Address address = relay::Address::parse(output);
        destination.add("net_output")
            .set("control_uri", address.control_url())
            .set("data_uri", address.data_url());
    } else {
        destination.set("path", output);
    }
}

std::vector<std::string> obstacles_for_lttng(const session::Definition& definition) {
    constexpr size_t longest_name = 255;
    std::vector<std::string> warnings;
    for (const session::Channel& channel : definition.channels) {
        for (const session::Rule& rule : channel.rules) {
            if (rule.name().size() > longest_name)
                warnings.push_back("only Furrow can load the rule " + text::in_quotes(rule.name()) +
                                   ", which is longer than 255 bytes");
        }
    }
    return warnings;
}

}  // namespace

WrittenSession write_session(const SavedSession& saved, const std::vector<triggers::Trigger>& triggers) {
    const control::NewSession& request = saved.request;
    const Document document("sessions");
    const Element session = document.root().add("session").set("name", exact(saved.name()));
    if (request.format == ctf::Format::ctf_2) session.instruct(instruction_target, "trace-format=ctf-2");
    if (request.profile_rate != 0)
        session.instruct(instruction_target, "profile=" + std::to_string(request.profile_rate));
    const session::ArchivePolicy policy = saved.definition.archives;
    if (policy.max_count != 0)
        session.instruct(instruction_target, "keep=" + std::to_string(policy.max_count));
    if (policy.max_bytes != 0)
        session.instruct(instruction_target, "keep-size=" + std::to_string(policy.max_bytes));
    if (policy.packs) session.instruct(instruction_target, "pack");
    if (!request.use_counter) session.instruct(instruction_target, "clock=monotonic");
    if (request.buffer_folder) session.set("shared_memory_path", exact(request.buffer_folder->string()));
    write_domains(session.add("domains"), saved);
    write_attributes(session.set("started", saved.is_started), saved);
    if (const session::SnapshotOutput& output = saved.snapshot_output; !output.folder.empty()) {
        const Element element = session.add("output").add("snapshot_outputs").add("output");
        write_destination(element.set("name", exact(output.name)).set("max_size", output.max_bytes),
                          output.folder);
    } else if (request.output) {
        write_destination(session.add("output"), *request.output);
    }
    // Only LTTng 2.16 loads a session with map channels anyway.
    write_triggers(document.root(), triggers, !saved.definition.map_channels.empty());
    return {document.text(Document::Layout::indented), obstacles_for_lttng(saved.definition)};
}

}  // namespace furrow::xml
