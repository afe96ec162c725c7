#include "cli/completers.hpp"

#include "cli/trace_operands.hpp"
#include "control/control.hpp"
#include "control/programs.hpp"
#include "ctf/reader/catalog.hpp"
#include "triggers/store.hpp"

namespace furrow::cli::completers {
namespace {

void add_event(Words& words, const std::string& name) {
    words.push_back(name);
    if (const size_t colon = name.find(':'); colon != std::string::npos)
        words.push_back(name.substr(0, colon) + ":*");
}

session::Definition definition_of(const std::optional<std::string>& name) {
    return control::Control(session::find_session(name)).definition();
}

}  // namespace

Words sessions() {
    Words words;
    for (const session::SessionEntry& entry : session::list_sessions()) words.push_back(entry.name);
    return words;
}

Words triggers() { return triggers::trigger_names(); }

Words log_levels() {
    Words words;
    for (int32_t level = 0; level <= session::least_severe_level; ++level) {
        const std::string name = session::log_level_name(level);
        words.push_back(name.substr(name.find('_') + 1));
    }
    return words;
}

Words processes() {
    Words words;
    for (const collector::Catalog& program : control::survey_programs().programs)
        words.push_back(std::to_string(program.process()->id));
    return words;
}

Words channels(const std::optional<std::string>& session) {
    Words words;
    for (const session::Channel& channel : definition_of(session).channels) words.push_back(channel.name);
    return words;
}

Words rules(const std::optional<std::string>& session) {
    Words words;
    for (const session::Channel& channel : definition_of(session).channels) {
        for (const session::Rule& rule : channel.rules) words.push_back(rule.name());
    }
    return words;
}

Words running_events() {
    Words words;
    for (const collector::Catalog& program : control::survey_programs().programs) {
        for (const collector::Catalog::Event& event : program.events())
            add_event(words, event.layout.event_class.name);
    }
    return words;
}

Words recorded_events(const Words& traces) {
    const ctf::Catalog catalog(trace_paths(traces), [](const ctf::Notice& /*notice*/) {});
    Words words;
    for (const ctf::EventLayout* event : catalog.event_classes()) add_event(words, event->type->name);
    return words;
}

}  // namespace furrow::cli::completers
