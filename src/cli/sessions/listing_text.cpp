#include <fmt/format.h>
#include <furrow/detail/abi.h>

#include <algorithm>

#include "cli/messages.hpp"
#include "cli/parsed_messages.hpp"
#include "cli/sessions/listings.hpp"
#include "text/quantity.hpp"

namespace furrow::cli {
namespace {

std::string state_of(const SessionView& view) {
    return fmt::format("[{}{}]", view.is_recording ? "active" : "inactive",
                       view.settings.takes_snapshots ? " snapshot" : "");
}

const char* state_of(bool enabled) { return enabled ? "[enabled]" : "[disabled]"; }

std::string joined(const std::vector<std::string>& words) { return fmt::to_string(fmt::join(words, ", ")); }

std::string level_text(int32_t level) {
    return fmt::format("{} ({})", session::log_level_name(level), level);
}

void print_heading(const SessionView& view) {
    say(parsed::listed_session, view.entry.name, state_of(view));
    if (!view.settings.output.empty()) say(parsed::listed_output, view.settings.output);
    if (!view.settings.snapshot_output.folder.empty())
        say("    Snapshot output: {}", view.settings.snapshot_output.folder);
    say("");
    if (view.definition.archives.is_set()) say("Keeps {}", describe(view.definition.archives));
    const session::RotationSchedule rotation = view.definition.rotation;
    if (rotation.microseconds == 0 && rotation.bytes == 0) return;
    say("Automatic rotation schedules:");
    if (rotation.microseconds != 0) say("    timer period: {} us", rotation.microseconds);
    if (rotation.bytes != 0) say("    size threshold: {} bytes", rotation.bytes);
    say("");
}

void print_trackers(const session::Definition& definition) {
    constexpr const char* labels[] = {"Virtual process IDs:", "Virtual user IDs:", "Virtual group IDs:"};
    say("Tracked process attributes");
    for (size_t attribute = 0; attribute < shm::attribute_count; ++attribute) {
        const session::Tracker& tracker = definition.trackers[attribute];
        std::vector<std::string> values;
        for (const auto& [number, text] : tracker.allowed)
            values.push_back(text == std::to_string(number) ? text : "`" + text + "`");
        say("  {:<22}{}", labels[attribute],
            tracker.allows_all ? "all"
            : values.empty()   ? "none"
                               : joined(values));
    }
    say("");
}

/// Empty if the rule takes all levels.
std::string level_test_of(const session::Rule& rule) {
    if (rule.level_test() == session::LevelTest::any) return "";
    return fmt::format(" (loglevel {} {})", rule.level_test() == session::LevelTest::exactly ? "==" : "<=",
                       rule.is_for_loggers() ? rule.level_name() : level_text(rule.level()));
}

void print_rule(const session::Rule& rule) {
    say("      {}{} (type: tracepoint) {}{}{}", rule.pattern, level_test_of(rule), state_of(rule.enabled),
        rule.exclusions.empty() ? "" : " [exclusions: " + joined(rule.exclusions) + "]",
        rule.filter.empty() ? "" : " [filter: '" + rule.filter + "']");
}

void print_memory(const std::vector<control::BufferUsage>& buffers, uint32_t cpus, Selection::Memory detail) {
    for (const control::BufferUsage& each :
         detail == Selection::Memory::total ? std::vector<control::BufferUsage>() : buffers) {
        say("        {}: {}", each.owner, text::format_size(each.memory));
        for (const auto& [lane, bytes] : each.lane_memory) {
            if (detail == Selection::Memory::by_lane)
                say("          {} {}: {}", lane < cpus ? "CPU" : "spare buffer",
                    lane < cpus ? lane : lane - cpus, text::format_size(bytes));
        }
    }
}

void print_map_channel(const session::MapChannel& map) {
    const bool is_per_user = map.scheme == shm::Scheme::per_user;
    say("- {}:", map.name);
    say("      Value type:       signed-int-{}",
        map.value_type == session::MapChannel::ValueType::int32 ? 32 : 64);
    say("      Most keys:        {}", map.max_keys);
    say("      Update policy:    {}", map.counts_each_rule ? "per-rule-match" : "per-event");
    say("      Ownership:        {}", is_per_user ? "user" : "process");
    if (!is_per_user)
        say("      Ended processes:  {}", map.drops_ended_processes ? "drop" : "sum-into-shared");
    say("");
}

void print_channel(const SessionView& view, size_t number, Selection::Memory detail) {
    const session::Channel& channel = view.definition.channels[number];
    const auto attribute = [](const std::string& label, const std::string& value) {
        say("      {:<18}{}", label, value);
    };
    say("- {}: {}", channel.name, state_of(channel.enabled));
    say("");
    say("    Attributes:");
    attribute("Event-loss mode:", channel.overwrite ? "overwrite" : "discard");
    for (const session::ChannelAttribute& each : session::channel_attributes()) {
        if (const std::string text = each.listed_text(channel); !text.empty())
            attribute(std::string(each.label) + ":", text);
    }
    attribute("Output mode:", "mmap");
    if (!channel.contexts.empty()) attribute("Contexts:", joined(channel.contexts));
    say("");
    say("    Statistics:");
    attribute("Discarded events:", std::to_string(view.discarded(number)));
    if (!view.definition.is_held) attribute("Recorded events:", std::to_string(view.tally(number).kept));
    if (view.entry.is_own) attribute("Memory:", text::format_size(view.memory(number)));
    print_memory(view.buffers.at(number), view.definition.cpus, detail);
    say("");
    say("    Recording event rules:");
    if (channel.rules.empty() || channel.is_for_loggers()) say("      None");
    for (const session::Rule& rule : channel.rules) {
        if (!rule.is_for_loggers()) print_rule(rule);
    }
    say("");
}

void print_domains(const session::Definition& definition) {
    say("Domains:");
    say("-------------");
    // Indexed by session::Domain.
    constexpr const char* labels[] = {"UST global", "Python (logging)", "JUL (Java Util Logging)",
                                      "LOG4j (Logging for Java)", "LOG4j2 (Logging for Java)"};
    if (definition.domains().empty()) say("  None");
    for (const session::Domain domain : definition.domains())
        say("  - {}", labels[static_cast<size_t>(domain)]);
}

void print_logging_domain(const session::Channel& channel) {
    say("=== Domain: {} ===", session::facts_of(channel.domain()).title);
    say("");
    say("Events (Logger name):");
    say("---------------------");
    if (channel.rules.empty()) say("    None");
    for (const session::Rule& rule : channel.rules) {
        say("    - {} {}{}{}", rule.name(), state_of(rule.enabled), level_test_of(rule),
            rule.filter.empty() ? "" : " [filter: '" + rule.filter + "']");
    }
    say("");
}

void print_user_space(const SessionView& session, const Selection& selection) {
    const session::Definition& definition = session.definition;
    say("=== Domain: User space ===");
    say("");
    say("Buffering scheme: {}", definition.scheme == shm::Scheme::per_user ? "per-user" : "per-process");
    say("");
    print_trackers(definition);
    say("Channels:");
    say("-------------");
    for (size_t number = 0; number < definition.channels.size(); ++number) {
        if (selection.takes(definition.channels[number])) print_channel(session, number, selection.memory);
    }
    if (definition.map_channels.empty()) return;
    say("Map channels:");
    say("-------------");
    for (const session::MapChannel& map : definition.map_channels) {
        if (selection.takes(map)) print_map_channel(map);
    }
}

}  // namespace

const char* type_name(const shm::FieldEntry& field) {
    if (field.shape == FURROW_SHAPE_STRUCTURE) return "structure";
    if (field.shape == FURROW_SHAPE_STRING || (field.flags & FURROW_FIELD_TEXT) != 0) return "string";
    if (field.shape != FURROW_SHAPE_NUMBER) return field.shape == FURROW_SHAPE_ARRAY ? "array" : "sequence";
    return (field.flags & FURROW_FIELD_REAL) != 0 ? "float" : field.labels.count > 0 ? "enum" : "integer";
}

void print_session_list(const std::vector<SessionView>& sessions) {
    if (sessions.empty()) return say("There is no session.");
    say("Available recording sessions:");
    size_t number = 0;
    for (const SessionView& view : sessions) {
        say("  {}) {} {}{}", ++number, view.entry.name, state_of(view), view.entry.is_own ? "" : " (root's)");
        if (!view.settings.output.empty()) say(parsed::listed_output, view.settings.output);
        say("");
    }
}

void print_session(const SessionView& session, const Selection& selection) {
    print_heading(session);
    if (selection.only_domains) return print_domains(session.definition);
    for (const session::Domain domain : session.definition.domains()) {
        if (!selection.takes(domain)) continue;
        domain == session::Domain::user
            ? print_user_space(session, selection)
            : print_logging_domain(*session.definition.find_channel(session::facts_of(domain).channel));
    }
}

void print_loggers(const control::Survey& survey, session::Domain domain) {
    say("{} events (Logger name):", session::facts_of(domain).name);
    say("-------------------------");
    const std::vector<control::LoggingProgram> programs = survey.logging_programs(domain);
    if (programs.empty()) say("None");
    for (const control::LoggingProgram& program : programs) {
        say("");
        say("PID: {} - Name: {}", program.process, program.command);
        for (const std::string& logger : program.loggers) say("      - {}", logger);
    }
    say("");
}

void print_programs(const control::Survey& survey, bool with_fields) {
    say("UST events:");
    say("-------------");
    if (survey.programs.empty()) say("None");
    for (const collector::Catalog& program : survey.programs) {
        say("");
        say("PID: {} - Name: {}", program.process()->id, program.process()->command);
        for (const collector::Catalog::Event& event : program.events()) {
            say("      {} (loglevel: {}) (type: tracepoint)", event.layout.event_class.name,
                level_text(event.level()));
            const shm::Blob description(event.entry);
            for (const shm::FieldEntry field : description[description.root<shm::EventEntry>().fields]) {
                if (with_fields)
                    say("        field: {} ({}){}", description[field.name], type_name(field),
                        (field.flags & FURROW_FIELD_UNWRITTEN) != 0 ? " [no write]" : "");
            }
        }
    }
    say("");
}

std::string describe(session::ArchivePolicy policy) {
    return (policy.max_count != 0   ? "the latest " + text::count_of(policy.max_count, "chunk")
            : policy.max_bytes != 0 ? "the latest chunks"
                                    : "all chunks") +
           (policy.max_bytes != 0 ? " up to " + text::format_size(policy.max_bytes) : "") +
           (policy.packs ? ", packed" : "");
}

}  // namespace furrow::cli
