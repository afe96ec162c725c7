#include <nlohmann/json.hpp>

#include <set>

#include "ctf/ctf2_names.hpp"
#include "ctf/metadata_writer.hpp"

namespace furrow::ctf {
namespace {

using Json = nlohmann::ordered_json;

std::string fragment(const Json& json) {
    return record_separator + json.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

Json ranges_json(const std::vector<Range>& ranges, bool is_signed) {
    Json list = Json::array();
    for (const auto [lower, upper] : ranges) {
        list.push_back(is_signed ? Json::array({int64_t(lower), int64_t(upper)})
                                 : Json::array({lower, upper}));
    }
    return list;
}

Json mappings_json(const FieldClass& type) {
    Json object = Json::object();
    for (const Mapping& mapping : type.mappings) {
        for (Json& range : ranges_json(mapping.ranges, type.is_signed))
            object[mapping.label].push_back(range);
    }
    return object;
}

Json location_json(const FieldLocation& location) {
    Json json = Json::object();
    if (location.origin) json["origin"] = ctf2_scope_names[size_t(*location.origin)];
    for (size_t level = 0; level < location.levels_up; ++level) json["path"].push_back(nullptr);
    for (const std::string& name : location.path) json["path"].push_back(name);
    return json;
}

Json number_json(const FieldClass& type) {
    const std::string sign = type.is_signed ? "signed" : "unsigned";
    const std::string name = type.kind == Kind::integer   ? sign + "-integer"
                             : type.kind == Kind::real    ? "floating-point-number"
                             : type.kind == Kind::boolean ? "boolean"
                             : type.mappings.empty()      ? "bit-array"
                                                          : "bit-map";
    Json json{{"type", (type.bits == 0 ? "variable-length-" : "fixed-length-") + name}};
    if (type.bits != 0) {
        const bool little = type.byte_order == ByteOrder::little;
        json["length"] = type.bits;
        json["byte-order"] = little ? "little-endian" : "big-endian";
        if (type.reversed_bits) json["bit-order"] = little ? "last-to-first" : "first-to-last";
        json["alignment"] = type.alignment;
    }
    if (type.base != 10) json["preferred-display-base"] = type.base;
    if (!type.mappings.empty()) json[type.kind == Kind::integer ? "mappings" : "flags"] = mappings_json(type);
    return json;
}

Json extent_json(const FieldClass& type, const std::string& name) {
    if (type.extent == Extent::terminated) return {{"type", "null-terminated-" + name}};
    if (type.extent == Extent::fixed) return {{"type", "static-length-" + name}, {"length", type.length}};
    return {{"type", "dynamic-length-" + name}, {"length-field-location", location_json(type.location)}};
}

/// Whether the selector of `type` is a signed member of `parent`.
bool has_signed_selector(const FieldClass& type, const FieldClass& parent) {
    return std::any_of(parent.members.begin(), parent.members.end(), [&](const Member& member) {
        return member.type.is_signed && type.location.path == std::vector{member.name};
    });
}

Json field_json(const FieldClass& type, const FieldClass& parent);

Json structure_json(const FieldClass& type) {
    Json json{{"type", "structure"}, {"member-classes", Json::array()}};
    std::set<std::string> taken;
    for (const Member& member : type.members) {
        // Two names may differ only in bytes that are not UTF-8.
        std::string name = member.name;
        for (size_t copy = 2; !taken.insert(fragment(name)).second; ++copy) {
            name = member.name + "_" + std::to_string(copy);
        }
        json["member-classes"].push_back({{"name", name}, {"field-class", field_json(member.type, type)}});
    }
    return json;
}

Json selection_json(const FieldClass& type, const FieldClass& parent) {
    Json json{{"type", type.kind == Kind::variant ? "variant" : "optional"},
              {"selector-field-location", location_json(type.location)}};
    for (const Member& option : type.members) {
        Json& target = type.kind == Kind::variant ? json["options"].emplace_back(Json::object()) : json;
        if (!option.name.empty()) target["name"] = option.name;
        if (!option.selected_by.empty()) {
            target["selector-field-ranges"] =
                ranges_json(option.selected_by, has_signed_selector(type, parent));
        }
        target["field-class"] = field_json(option.type, parent);
    }
    return json;
}

Json field_json(const FieldClass& type, const FieldClass& parent) {
    Json json;
    switch (type.kind) {
        case Kind::string:
            json = extent_json(type, "string");
            if (type.encoding != Encoding::utf8)
                json["encoding"] = ctf2_encoding_names[size_t(type.encoding)];
            break;
        case Kind::blob: json = extent_json(type, "blob"); break;
        case Kind::array:
            json = extent_json(type, "array");
            json["element-field-class"] = field_json(type.element(), parent);
            break;
        case Kind::structure: json = structure_json(type); break;
        case Kind::variant:
        case Kind::optional: json = selection_json(type, parent); break;
        default: json = number_json(type); break;
    }
    if ((type.kind == Kind::structure || type.kind == Kind::array) && type.alignment > 1) {
        json["minimum-alignment"] = type.alignment;
    }
    for (size_t role = 0; role < role_count; ++role) {
        if (type.has_role(Role(role))) json["roles"].push_back(ctf2_role_names[role]);
    }
    return json;
}

void add_scope(Json& json, const char* name, const std::optional<FieldClass>& type) {
    if (type) json[name] = field_json(*type, *type);
}

Json clock_json(const ClockClass& clock) {
    Json json{{"type", "clock-class"}, {"id", clock.name}, {"name", clock.name}};
    if (clock.uuid) json["uid"] = format_uuid(*clock.uuid);
    if (!clock.description.empty()) json["description"] = clock.description;
    json["frequency"] = clock.frequency;
    if (clock.precision != 0) json["precision"] = clock.precision;
    if (clock.origin_is_unix_epoch) json["origin"] = "unix-epoch";
    // CTF 2 wants less than a second's worth of cycles.
    json["offset-from-origin"] = {
        {"seconds", clock.offset_seconds + int64_t(clock.offset_cycles / clock.frequency)},
        {"cycles", clock.offset_cycles % clock.frequency}};
    return json;
}

class Ctf2Writer final : public MetadataWriter {
public:
    std::string preamble(const TraceClass& trace) const override {
        Json first{{"type", "preamble"}, {"version", 2}};
        Json json{{"type", "trace-class"}};
        if (trace.uuid) {
            first["uuid"] = *trace.uuid;
            json["uid"] = format_uuid(*trace.uuid);
        }
        for (const EnvironmentEntry& entry : trace.environment) {
            std::visit([&](const auto& value) { json["environment"][entry.name] = value; }, entry.value);
        }
        add_scope(json, "packet-header-field-class", trace.packet_header);
        std::string text = fragment(first) + fragment(json);
        for (const ClockClass& clock : trace.clocks) text += fragment(clock_json(clock));
        return text;
    }

    std::string stream_class(const StreamClass& stream) const override {
        Json json{{"type", "data-stream-class"}, {"id", stream.id}};
        if (!stream.clock.empty()) json["default-clock-class-id"] = stream.clock;
        add_scope(json, "packet-context-field-class", stream.packet_context);
        add_scope(json, "event-record-header-field-class", stream.event_header);
        add_scope(json, "event-record-common-context-field-class", stream.common_context);
        return fragment(json);
    }

    std::string event_class(uint64_t stream_class_id, const EventClass& event) const override {
        Json json{{"type", "event-record-class"},
                  {"id", event.id},
                  {"data-stream-class-id", stream_class_id},
                  {"name", event.name}};
        if (event.log_level && size_t(*event.log_level) < log_level_names.size()) {
            json["attributes"][babeltrace_namespace]["log-level"] = log_level_names[size_t(*event.log_level)];
        }
        if (event.emf_uri) json["attributes"][babeltrace_namespace]["emf-uri"] = *event.emf_uri;
        add_scope(json, "specific-context-field-class", event.specific_context);
        add_scope(json, "payload-field-class", event.payload);
        return fragment(json);
    }
};

}  // namespace

const MetadataWriter& ctf2_writer() {
    static const Ctf2Writer writer;
    return writer;
}

}  // namespace furrow::ctf
