#include <furrow/detail/abi.h>

#include "cli/json.hpp"
#include "cli/sessions/listings.hpp"

namespace furrow::cli {
namespace {

template <typename Value>
Json or_null(bool is_present, const Value& value) {
    return is_present ? Json(value) : Json();
}

Json json_of(const session::Channel& channel, const collector::Tally& tally, uint64_t discarded) {
    Json rules = Json::array();
    for (const session::Rule& rule : channel.rules) {
        rules.push_back({{"pattern", rule.pattern},
                         {"enabled", rule.enabled},
                         {"exclusions", rule.exclusions},
                         {"most_severe", rule.most_severe},
                         {"least_severe", rule.least_severe},
                         {"filter", text_or_null(rule.filter)}});
        if (rule.is_python()) rules.back()["logger"] = rule.logger.pattern;
    }
    return {{"name", channel.name},
            {"enabled", channel.enabled},
            {"overwrite", channel.overwrite},
            {"subbuffer_size", channel.subbuffer_size},
            {"subbuffer_count", channel.subbuffer_count},
            {"blocking_timeout_us", channel.blocking_timeout == shm::wait_forever
                                        ? -1
                                        : static_cast<int64_t>(channel.blocking_timeout / os::microsecond)},
            {"contexts", channel.contexts},
            {"rules", rules},
            {"events", tally.kept},
            {"discarded", discarded},
            {"bytes", tally.bytes}};
}

Json json_of(const SessionView& view) {
    const session::Definition& definition = view.definition;
    Json channels = Json::array();
    for (size_t number = 0; number < definition.channels.size(); ++number)
        channels.push_back(json_of(definition.channels[number], view.tally(number), view.discarded(number)));
    constexpr const char* attributes[] = {"vpid", "vuid", "vgid"};
    Json tracked;
    for (size_t attribute = 0; attribute < shm::attribute_count; ++attribute) {
        Json& values = tracked[attributes[attribute]] =
            or_null(!definition.trackers[attribute].allows_all, Json::array());
        for (const session::Tracker::Value& value : definition.trackers[attribute].allowed)
            values.push_back(value.number);
    }
    const std::string& output =
        view.settings.takes_snapshots ? view.settings.snapshot_output.folder : view.settings.output;
    return {
        {"name", view.entry.name},
        {"active", view.is_recording},
        {"snapshot", view.settings.takes_snapshots},
        {"output", text_or_null(output)},
        {"collector_pid", or_null(view.collector != 0, view.collector)},
        {"buffers", definition.scheme == shm::Scheme::per_user ? "uid" : "pid"},
        {"tracked", tracked},
        {"rotation", {{"timer_us", definition.rotation.microseconds}, {"size", definition.rotation.bytes}}},
        {"channels", channels},
        {"warnings", view.report.diagnostics.warnings},
        {"losses", view.report.diagnostics.losses},
        {"failures", view.report.diagnostics.failures}};
}

Json json_of(const collector::Catalog::Event& event) {
    const shm::Blob description(event.entry);
    Json fields = Json::array();
    for (const shm::FieldEntry field : description[description.root<shm::EventEntry>().fields])
        fields.push_back({{"name", description[field.name]},
                          {"type", type_name(field)},
                          {"written", (field.flags & FURROW_FIELD_UNWRITTEN) == 0}});
    return {{"name", event.layout.event_class.name}, {"loglevel", event.level()}, {"fields", fields}};
}

}  // namespace

void print_json(const SessionView& session) { print_json(json_of(session)); }

void print_json(const std::vector<SessionView>& sessions) {
    Json list = Json::array();
    for (const SessionView& view : sessions) list.push_back(json_of(view));
    print_json(Json{{"sessions", list}});
}

void print_json(const control::Survey& survey) {
    Json list = Json::array();
    for (const collector::Catalog& program : survey.programs) {
        Json events = Json::array();
        for (const collector::Catalog::Event& event : program.events()) events.push_back(json_of(event));
        list.push_back(
            {{"pid", program.process()->id}, {"command", program.process()->command}, {"events", events}});
    }
    print_json(Json{{"programs", list}});
}

}  // namespace furrow::cli
