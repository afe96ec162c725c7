#include "compat/xml/machine_interface.hpp"

#include <furrow/detail/abi.h>

#include "compat/xml/saved_session.hpp"
#include "compat/xml/vocabulary.hpp"
#include "relay/address.hpp"

namespace furrow::xml {
namespace {

/// Indexed by FieldType.
constexpr const char* field_type_names[] = {"OTHER", "INTEGER", "ENUM", "FLOAT", "STRING"};

Element start_answer(const Document& document, std::string_view command) {
    return document.root()
        .attribute("xmlns", "https://lttng.org/xml/ns/lttng-mi")
        .attribute("xmlns:xsi", "http://www.w3.org/2001/XMLSchema-instance")
        .attribute(
            "xsi:schemaLocation",
            "https://lttng.org/xml/ns/lttng-mi https://lttng.org/xml/schemas/lttng-mi/4/lttng-mi-4.1.xsd")
        .attribute("schemaVersion", "4.1")
        .set("name", command)
        .add("output");
}

/// Cuts a name to the schema's limit.
std::string short_name(std::string_view name) {
    std::string text = representable(name);
    size_t size = std::min<size_t>(text.size(), 255);
    while (size < text.size() && (text[size] & 0xC0) == 0x80) --size;
    return text.erase(size);
}

/// Returns its <events>.
Element add_program(Element programs, const collector::TraceOwner::Process& process) {
    return programs.add("pid").set("id", process.id).set("name", short_name(process.command)).add("events");
}

Element add_program_list(Element parent, session::Domain domain) {
    return add_domain(parent.add("domains"), domain, shm::Scheme::per_process).add("pids");
}

}  // namespace

Answer::Answer(std::string_view command) : document_("command"), output_(start_answer(document_, command)) {}

std::string Answer::finish(bool has_succeeded) const {
    document_.root().set("success", has_succeeded);
    return document_.text(Document::Layout::one_line);
}

void add_version(Element parent, const std::string& number, std::string_view description) {
    const size_t first_dot = number.find('.');
    const size_t last_dot = number.rfind('.');
    parent.add("version")
        .set("string", number)
        .set("major", number.substr(0, first_dot))
        .set("minor", number.substr(first_dot + 1, last_dot - first_dot - 1))
        .set("commit", "")
        .set("patchLevel", number.substr(last_dot + 1))
        .set("name", "Furrow")
        .set("description", description)
        .set("url", "")
        .set("license", "MIT");
}

Element add_session(Element parent, const std::string& name, const session::Settings& settings,
                    bool is_recording) {
    return parent.add("session")
        .set("name", name)
        .set("path", listed_path(settings.output))
        .set("enabled", is_recording)
        .set("snapshot_mode", int{settings.takes_snapshots})
        .set("live_timer_interval", settings.live_timer);
}

Element add_domain(Element parent, session::Domain domain, shm::Scheme scheme) {
    return parent.add("domain")
        .set("type", session::facts_of(domain).xml_name)
        .set("buffer_type", name_of(scheme));
}

Element add_channel(Element parent, const session::Channel& channel, const session::Settings& settings,
                    uint64_t discarded) {
    const Element element = parent.add("channel").set("name", channel.name).set("enabled", channel.enabled);
    const Element attributes = element.add("attributes");
    describe_attributes(attributes, channel, settings.live_timer);
    // Overwritten events are counted one by one too.
    attributes.set("discarded_events", discarded).set("lost_packets", 0);
    return element;
}

Element add_event(Element parent, const session::Rule& rule) {
    const Element event = parent.add("event")
                              .set("name", short_name(rule.name()))
                              .set("type", "TRACEPOINT")
                              .set("enabled", rule.enabled);
    if (!rule.filter.empty()) event.set("filter_expression", rule.filter);
    if (rule.level_test() != session::LevelTest::any) {
        const std::string level = rule.level_name();
        event.set("loglevel", level.find('_') == std::string::npos ? "UNKNOWN" : level)
            .set("loglevel_type", name_of(rule.level_test()));
    }
    const Element exclusions = event.add("exclusions");
    for (const std::string& exclusion : rule.exclusions) exclusions.set("exclusion", exclusion);
    return event;
}

void add_context(Element parent, const std::string& name) {
    if (name == "cpu_id") return;
    const Element context = parent.add("context");
    describe_context(context, name);
    context.set("symbol", name);
}

void add_trackers(Element parent, const session::Definition& definition) {
    const Element trackers = parent.add("process_attr_trackers");
    for (size_t index = 0; index < shm::attribute_count; ++index) {
        if (definition.trackers[index].allows_all) continue;
        const Element values = add_tracker(trackers, static_cast<shm::Attribute>(index));
        for (const session::Tracker::Value& value : definition.trackers[index].allowed)
            describe_tracked(values.add(attribute_names[index]).add("type"), value.text);
    }
}

Element describe_destination(Element parent, const std::string& output) {
    if (!relay::is_url(output)) return parent.set("ctrl_url", output).set("data_url", "");
    const relay::Address address = relay::Address::parse(output);
    return parent.set("ctrl_url", address.control_url()).set("data_url", address.data_url());
}

void add_location(Element parent, const std::string& output) {
    const Element location = parent.add("location");
    const std::optional<relay::Address> address = relay::Address::from_location(output);
    if (!address) {
        location.add("local").set("absolute_path", output);
        return;
    }
    location.add("relay")
        .set("host", address->host)
        .set("control_port", address->control_port)
        .set("data_port", address->data_port)
        .set("protocol", "TCP")
        .set("relative_path", address->path);
}

FieldType field_type_of(const shm::FieldEntry& field) {
    if (field.shape == FURROW_SHAPE_STRING || (field.flags & FURROW_FIELD_TEXT) != 0)
        return FieldType::string;
    if (field.shape != FURROW_SHAPE_NUMBER) return FieldType::other;
    if ((field.flags & FURROW_FIELD_REAL) != 0) return FieldType::real;
    return field.labels.count > 0 ? FieldType::enumeration : FieldType::integer;
}

void add_programs(Element parent, const control::Survey& survey, bool with_fields) {
    const Element programs = add_program_list(parent, session::Domain::user);
    for (const collector::Catalog& program : survey.programs) {
        const Element events = add_program(programs, *program.process());
        for (const collector::Catalog::Event& each : program.events()) {
            const Element event = add_event(events, {.pattern = each.layout.event_class.name})
                                      .set("loglevel", session::log_level_name(each.level()))
                                      .set("loglevel_type", "ALL");
            if (!with_fields) continue;
            const Element fields = event.add("event_fields");
            const shm::Blob description(each.entry);
            for (const shm::FieldEntry field : description[description.root<shm::EventEntry>().fields]) {
                fields.add("event_field")
                    .set("name", short_name(description[field.name]))
                    .set("type", field_type_names[static_cast<size_t>(field_type_of(field))])
                    .set("nowrite", int{(field.flags & FURROW_FIELD_UNWRITTEN) != 0});
            }
        }
    }
}

void add_loggers(Element parent, const control::Survey& survey, session::Domain domain) {
    const Element programs = add_program_list(parent, domain);
    for (const control::LoggingProgram& program : survey.logging_programs(domain)) {
        const Element events = add_program(programs, {"", program.command, program.process, 0});
        for (const std::string& logger : program.loggers) add_event(events, {.pattern = logger});
    }
}

}  // namespace furrow::xml
