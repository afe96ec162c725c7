#include "triggers/counting.hpp"

#include "triggers/store.hpp"

namespace furrow::triggers {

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
