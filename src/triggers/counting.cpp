#include "triggers/counting.hpp"

#include <fmt/core.h>

#include "triggers/store.hpp"

namespace furrow::triggers {

std::vector<std::string> missing_channels(const Trigger& trigger) {
    std::vector<std::string> warnings;
    const auto check = [&](const std::string& name, const std::string& channel, bool is_map) {
        for (const session::SessionEntry& entry : session::list_sessions()) {
            if (entry.name != name) continue;
            const session::Definition definition =
                session::decompile(session::ConfigFile(os::Directory(entry.path())).blob());
            if (is_map ? std::ranges::count(definition.map_channels, channel, &session::MapChannel::name) == 0
                       : definition.find_channel(channel) == nullptr)
                warnings.push_back(fmt::format("the session {} has no {} {} yet", name,
                                               is_map ? "map channel" : "channel", channel));
            return;
        }
        if (is_map) warnings.push_back("there is no session " + name + " yet, so nothing is counted");
    };
    if (trigger.condition.is_on_usage()) check(trigger.condition.session, trigger.condition.channel, false);
    for (const Action& action : trigger.actions) {
        if (action.kind == Action::Kind::increment) check(action.session, action.channel, true);
    }
    return warnings;
}

void publish_counts(const control::Control& session) {
    const std::vector<session::MapChannel>& maps = session.definition().map_channels;
    if (maps.empty() || !session.entry().is_own) return;
    std::vector<session::CountRule> rules;
    for (const Trigger& trigger : all_triggers()) {
        for (const Action& action : trigger.actions) {
            const auto map = std::ranges::find(maps, action.channel, &session::MapChannel::name);
            if (trigger.condition.is_on_events() && action.kind == Action::Kind::increment &&
                action.session == session.entry().name && map != maps.end())
                rules.push_back(
                    {trigger.condition.rule, action.key, static_cast<uint32_t>(map - maps.begin())});
        }
    }
    const os::Directory folder = session.folder().subdirectory("control");
    folder.replace("maps", session::compile_maps(maps, rules),
                   folder.status("config")->st_mode & ACCESSPERMS);
}

}  // namespace furrow::triggers
