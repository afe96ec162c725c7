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
        if (selection.takes(map)) xml::add_map_channel(maps, map);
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
