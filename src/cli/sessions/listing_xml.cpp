#include "cli/sessions/listings.hpp"
#include "compat/xml/machine_interface.hpp"
#include "compat/xml/vocabulary.hpp"

namespace furrow::cli {
namespace {

void add_rules(xml::Element parent, const std::vector<session::Rule>& rules) {
    const xml::Element events = parent.add("events");
    for (const session::Rule& rule : rules) xml::add_event(events, rule);
}

void add_channels(xml::Element domain, const SessionView& view, const std::optional<std::string>& only) {
    const xml::Element channels = domain.add("channels");
    for (size_t number = 0; number < view.definition.channels.size(); ++number) {
        const session::Channel& channel = view.definition.channels[number];
        if (only && *only != channel.name) continue;
        add_rules(xml::add_channel(channels, channel, view.settings, view.discarded(number)),
                  channel.is_python() ? std::vector<session::Rule>() : channel.rules);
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
    if (selection.user_space && !definition.channels.empty()) {
        const xml::Element domain = xml::add_domain(domains, false, definition.scheme);
        if (!selection.only_domains) {
            xml::add_trackers(domain, definition);
            add_channels(domain, session, selection.channel);
        }
    }
    const session::Channel* python = definition.find_channel(session::python_channel_name);
    if (selection.python && python != nullptr) {
        const xml::Element domain = xml::add_domain(domains, true, definition.scheme);
        if (!selection.only_domains) add_rules(domain, python->rules);
    }
}

}  // namespace furrow::cli
