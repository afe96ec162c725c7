#include <furrow/detail/abi.h>

#include "cli/json.hpp"
#include "cli/sessions/listings.hpp"

namespace furrow::cli {
namespace {

void write_channel(io::JsonWriter& json, const session::Channel& channel, const collector::Tally& tally,
                   uint64_t discarded) {
    json.member("name", channel.name);
    json.member("enabled", channel.enabled);
    json.member("overwrite", channel.overwrite);
    for (const session::ChannelAttribute& each : session::channel_attributes()) {
        if (each.unit == session::ChannelAttribute::Unit::timeout) {
            json.member(each.json_key, session::timeout_in_microseconds(channel.*each.member));
        } else if (each.unit >= session::ChannelAttribute::Unit::choice) {
            json.member(each.json_key, each.typed_text(channel));
        } else {
            json.member(each.json_key, channel.*each.member);
        }
    }
    json.member("contexts", channel.contexts);
    json.key("rules").objects(channel.rules, [&](const session::Rule& rule) {
        json.member("pattern", rule.pattern);
        json.member("enabled", rule.enabled);
        json.member("exclusions", rule.exclusions);
        json.member("most_severe", rule.most_severe);
        json.member("least_severe", rule.least_severe);
        json.member_or_null("filter", rule.filter);
        if (rule.is_for_loggers()) json.member("logger", rule.logger.pattern);
    });
    json.member("events", tally.kept);
    json.member("discarded", discarded);
    json.member("bytes", tally.bytes);
}

void write_tracker(io::JsonWriter& json, const session::Tracker& tracker) {
    if (tracker.allows_all && tracker.allowed.empty()) return json.value(std::nullopt);
    json.array([&] {
        for (const session::Tracker::Value& value : tracker.allowed) json.value(value.number);
    });
}

void write_session(io::JsonWriter& json, const SessionView& view) {
    const session::Definition& definition = view.definition;
    json.member("name", view.entry.name);
    json.member("active", view.is_recording);
    json.member("snapshot", view.settings.takes_snapshots);
    json.member_or_null("output", view.settings.takes_snapshots ? view.settings.snapshot_output.folder
                                                                : view.settings.output);
    json.member("collector_pid", view.collector != 0 ? std::optional(view.collector) : std::nullopt);
    json.member("buffers", definition.scheme == shm::Scheme::per_user ? "uid" : "pid");
    json.member("live_timer_us", view.settings.live_timer);
    json.key("tracked").object([&] {
        constexpr const char* attributes[] = {"vpid", "vuid", "vgid"};
        for (size_t attribute = 0; attribute < shm::attribute_count; ++attribute)
            write_tracker(json.key(attributes[attribute]), definition.trackers[attribute]);
    });
    json.key("rotation").object([&] {
        json.member("timer_us", definition.rotation.microseconds);
        json.member("size", definition.rotation.bytes);
        json.member("keep", definition.archives.max_count);
        json.member("keep_size", definition.archives.max_bytes);
        json.member("pack", definition.archives.packs);
    });
    json.key("channels").array([&] {
        for (size_t number = 0; number < definition.channels.size(); ++number)
            json.object([&] {
                write_channel(json, definition.channels[number], view.tally(number), view.discarded(number));
                json.member("memory_bytes", view.memory(number));
            });
    });
    json.key("map_channels").objects(definition.map_channels, [&](const session::MapChannel& map) {
        json.member("name", map.name);
        json.member("max_key_count", map.max_keys);
        json.member("buffers", map.scheme == shm::Scheme::per_user ? "uid" : "pid");
    });
    json.member("warnings", view.report.diagnostics.warnings);
    json.member("losses", view.report.diagnostics.losses);
    json.member("failures", view.report.diagnostics.failures);
}

void write_event(io::JsonWriter& json, const collector::Catalog::Event& event) {
    const shm::Blob description(event.entry);
    json.member("name", event.layout.event_class.name);
    json.member("loglevel", event.level());
    json.key("fields").objects(description[description.root<shm::EventEntry>().fields],
                               [&](const shm::FieldEntry& field) {
                                   json.member("name", description[field.name]);
                                   json.member("type", type_name(field));
                                   json.member("written", (field.flags & FURROW_FIELD_UNWRITTEN) == 0);
                               });
}

void write_program(io::JsonWriter& json, const collector::Catalog& program) {
    json.member("pid", program.process()->id);
    json.member("command", program.process()->command);
    json.key("events").objects(program.events(), [&](const auto& event) { write_event(json, event); });
}

}  // namespace

void print_json(const SessionView& session) {
    print_json_with([&](io::JsonWriter& json) { json.object([&] { write_session(json, session); }); });
}

void print_json(const std::vector<SessionView>& sessions) {
    print_json_list("sessions", sessions, write_session);
}

void print_json(const control::Survey& survey, session::Domain domain) {
    if (domain == session::Domain::user) return print_json_list("programs", survey.programs, write_program);
    print_json_list("programs", survey.logging_programs(domain),
                    [&](io::JsonWriter& json, const control::LoggingProgram& program) {
                        const auto has_id = [&](const collector::Catalog& each) {
                            return each.process()->id == program.process;
                        };
                        write_program(json, *std::ranges::find_if(survey.programs, has_id));
                        json.member("loggers", program.loggers);
                    });
}

}  // namespace furrow::cli
