#include "cli/sessions/listings.hpp"
#include "compat/xml/machine_interface.hpp"
#include "compat/xml/vocabulary.hpp"

namespace furrow::cli {
namespace {

void add_rules(xml::Element parent, const std::vector<session::Rule>& rules) {
    const xml::Element events = parent.add("events");
    for (const session::Rule& rule : rules) xml::add_event(events, rule);
}

void add_channels(xml::Element domain, const SessionView& view, const Selection& selection) {
    const xml::Element channels = domain.add("channels");
    for (size_t number = 0; number < view.definition.channels.size(); ++number) {
        const session::Channel& channel = view.definition.channels[number];
        if (!selection.takes(channel)) continue;
        add_rules(xml::add_channel(channels, channel, view.settings, view.discarded(number)),
                  channel.is_for_loggers() ? std::vector<session::Rule>() : channel.rules);
    }
    const xml::Element maps =
        view.definition.map_channels.empty() ? xml::Element() : domain.add("map_channels");
    for (const session::MapChannel& map : view.definition.map_channels) {
        if (!selection.takes(map)) continue;
        // The words of LTTng's schema 4.3, which are not those of saved sessions.
        constexpr const char* value_types[] = {"signed-int-32", "signed-int-64", "signed-int-max"};
        const bool is_shared = map.scheme == shm::Scheme::per_user;
        const xml::Element element = maps.add("map_channel").set("name", map.name).set("enabled", true);
        element.set("value_type", value_types[static_cast<size_t>(map.value_type)])
            .set("max_key_count", map.max_keys)
            .set("update_policy", map.counts_each_rule ? "per-rule-match" : "per-event")
            .set("buffer_ownership", is_shared ? "per-uid" : "per-pid");
        if (!is_shared)
            element.set("dead_group_policy", map.drops_ended_processes ? "drop" : "sum-into-shared");
    }
}

}  // namespace

void add_whole_session(xml::Element sessions, const SessionView& session, const Selection& selection) {
    const session::Definition& definition = session.definition;
    const xml::Element element =
        xml::add_session(sessions, session.entry.name, session.settings, session.is_recording);
    if (definition.rotation.microseconds != 0 || definition.rotation.bytes != 0)
        xml::describe_schedule(element.add("rotation_schedules"), definition.rotation);
    const xml::Element domains = element.add("domains");
    for (const session::Domain each : definition.domains()) {
        if (!selection.takes(each)) continue;
        const xml::Element domain = xml::add_domain(domains, each, definition.scheme);
        if (selection.only_domains) continue;
        if (each == session::Domain::user) {
            xml::add_trackers(domain, definition);
            add_channels(domain, session, selection);
        } else {
            add_rules(domain, definition.find_channel(session::facts_of(each).channel)->rules);
        }
    }
}

}  // namespace furrow::cli
