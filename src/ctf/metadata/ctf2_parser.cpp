#include <fmt/core.h>

#include <algorithm>

#include "ctf/ctf2_names.hpp"
#include "ctf/limits.hpp"
#include "ctf/metadata/ctf2_json.hpp"
#include "ctf/metadata/dependencies.hpp"
#include "ctf/metadata/trace_builder.hpp"
#include "text/printable.hpp"

namespace furrow::ctf {
namespace {

using namespace ctf2_json;
using text::in_quotes;

/// `is_signed` is unknown for a selector's ranges, which are checked once the selector is found.
std::vector<Range> read_ranges(const Json& json, std::optional<bool> is_signed) {
    if (!json.is_array() || json.empty()) throw Error("a set of ranges must be an array that is not empty");
    std::vector<Range> ranges;
    for (const Json& pair : json) {
        if (!pair.is_array() || pair.size() != 2 || !pair[0].is_number_integer() ||
            !pair[1].is_number_integer()) {
            throw Error("a range must be an array of two integers");
        }
        const bool has_sign =
            is_signed.value_or(!pair[0].is_number_unsigned() || !pair[1].is_number_unsigned());
        const auto bound = [&](const Json& number) {
            // Some producers write a large unsigned number as the negative one with the same bits.
            return has_sign ? static_cast<uint64_t>(to_signed(number, "a range's bound"))
                            : number.get<uint64_t>();
        };
        if (!has_sign && !pair[1].is_number_unsigned()) refuse("a range's bound", "0 or more");
        const Range range = ranges.emplace_back(Range{bound(pair[0]), bound(pair[1])});
        if (has_sign ? int64_t(range.lower) > int64_t(range.upper) : range.lower > range.upper)
            throw Error("a range ends before it starts");
    }
    return ranges;
}

void read_mappings(const Json& json, FieldClass& type) {
    for (auto entry = json.begin(); entry != json.end(); ++entry) {
        type.mappings.push_back({entry.key(), read_ranges(*entry, type.is_signed)});
    }
}

FieldLocation read_location(const Json& json) {
    Object object(json, "a field location");
    FieldLocation location;
    if (object.find("origin") != nullptr)
        location.origin = Scope(position_in(ctf2_scope_names, object.text("origin"), "origin"));
    const Json& path = object.require("path");
    if (!path.is_array() || path.empty() || !path.back().is_string())
        refuse("path", "an array that ends with a name");
    for (const Json& step : path) {
        if (step.is_string()) {
            location.path.push_back(step.get<std::string>());
        } else if (!step.is_null() || (location.origin && location.path.empty())) {
            refuse("path", "made of names, and of nulls that stay within the scope");
        } else if (location.path.empty()) {
            ++location.levels_up;
        } else {
            location.path.pop_back();
        }
    }
    object.finish();
    return location;
}

void read_roles(Object& object, FieldClass& type) {
    const Json* roles = object.list("roles");
    if (roles == nullptr) return;
    for (const Json& name : *roles) {
        if (!name.is_string()) refuse("roles", "an array of strings");
        const auto role = Role(position_in(ctf2_role_names, name.get<std::string>(), "role"));
        if ((role == Role::trace_uuid) != (type.kind == Kind::blob) ||
            (type.kind == Kind::blob && type.length != 16)) {
            throw Error("the role " + in_quotes(name.get<std::string>()) + " does not suit its field");
        }
        type.roles |= bit_of(role);
    }
}

void read_bit_layout(Object& object, FieldClass& type) {
    const uint64_t bits = object.number("length");
    if (bits == 0 || bits > 64) refuse("length", "from 1 to 64 bits");
    type.bits = static_cast<uint8_t>(bits);
    type.alignment = object.alignment("alignment");
    const size_t order =
        position_in<2>({"little-endian", "big-endian"}, object.text("byte-order"), "byte order");
    const std::array<std::string_view, 2> bit_orders{"first-to-last", "last-to-first"};
    type.byte_order = order == 0 ? ByteOrder::little : ByteOrder::big;
    type.reversed_bits =
        position_in(bit_orders, object.text("bit-order", bit_orders[order].data()), "bit order") != order;
}

/// `name` is the type's name after "fixed-length-" or "variable-length-".
std::optional<FieldClass> read_number(Object& object, std::string_view name, bool is_fixed) {
    FieldClass type = integer(0, name == "signed-integer");
    if (is_fixed) read_bit_layout(object, type);
    if (name == "signed-integer" || name == "unsigned-integer") {
        const uint64_t base = object.number("preferred-display-base", 10);
        if (base != 2 && base != 8 && base != 10 && base != 16)
            refuse("preferred-display-base", "2, 8, 10 or 16");
        type.base = static_cast<uint8_t>(base);
        if (const Json* mappings = object.object("mappings")) read_mappings(*mappings, type);
        if (!type.is_signed) read_roles(object, type);
    } else if (is_fixed && name == "boolean") {
        type.kind = Kind::boolean;
    } else if (is_fixed && name == "floating-point-number") {
        type.kind = Kind::real;
        if (type.bits != 16 && type.bits != 32 && type.bits != 64) refuse("length", "16, 32 or 64 bits");
    } else if (is_fixed && (name == "bit-array" || name == "bit-map")) {
        type.kind = Kind::bit_array;
        object.number("preferred-display-base", 0);
        if (name == "bit-array") return type;
        const Json* flags = object.object("flags");
        if (flags == nullptr || flags->empty()) throw Error("a bit map needs 'flags'");
        read_mappings(*flags, type);
        for (const Mapping& flag : type.mappings) {
            for (const Range& range : flag.ranges) {
                if (range.upper >= type.bits)
                    throw Error("the flag " + in_quotes(flag.label) + " is beyond its bit map");
            }
        }
    } else {
        return std::nullopt;
    }
    return type;
}

void check_roles(const FieldClass& type, Scope scope) {
    const auto suits = [&](Role role) {
        if (role <= Role::stream_id) return scope == Scope::packet_header;
        if (role == Role::event_class_id) return scope == Scope::event_header;
        return scope == Scope::packet_context || (role == Role::timestamp && scope == Scope::event_header);
    };
    for (size_t role = 0; role < role_count; ++role) {
        if (!suits(Role(role)) && holds_role(type, Role(role))) {
            throw Error(fmt::format("the role '{}' has no place in the {}", ctf2_role_names[role],
                                    ctf2_scope_names[size_t(scope)]));
        }
    }
}

class Ctf2Parser {
public:
    explicit Ctf2Parser(std::string_view text) : text_(text), builder_(Format::ctf_2, text.size()) {}

    Metadata parse() && {
        Metadata result;
        for (size_t start = 0; start < text_.size();) {
            const size_t end = std::min(text_.find(record_separator, start), text_.size());
            const std::string_view fragment = text_.substr(start, end - start);
            try {
                if (fragment.find_first_not_of(" \t\r\n") != std::string_view::npos)
                    read_fragment(parse_json(fragment));
            } catch (const Error& error) {
                const auto line = 1 + std::count(text_.begin(), text_.begin() + ptrdiff_t(start), '\n');
                if (!result.add_fault(fmt::format("fragment at line {}: {}", line, error.what()))) break;
                if (!has_preamble_ || within_trace_class_) return result;
            }
            start = end + 1;
        }
        if (!builder_.trace().streams.empty()) {
            result.trace = std::move(builder_.trace());
        } else if (result.faults.empty()) {
            result.add_fault("there is no data stream class");
        }
        return result;
    }

private:
    void read_fragment(const Json& json) {
        Object object(json, "a fragment");
        const std::string type = object.text("type");
        if ((type == "preamble") == has_preamble_)
            throw Error("there must be one preamble, and it must come first");
        if (type == "preamble") return read_preamble(object);
        if (type == "field-class-alias") return read_alias(object);
        if (type == "trace-class") return read_trace(object);
        if (type == "clock-class") return read_clock(object);
        if (type == "data-stream-class") return read_stream(object);
        if (type == "event-record-class") return read_event(object);
        throw Error("unknown kind of fragment " + in_quotes(type));
    }

    void read_preamble(Object& object) {
        if (object.number("version") != 2) refuse("version", "2");
        if (const Json* bytes = object.list("uuid")) {
            Uuid& uuid = builder_.trace().uuid.emplace();
            const auto is_byte = [](const Json& byte) {
                return byte.is_number_unsigned() && byte.get<uint64_t>() < 256;
            };
            if (bytes->size() != uuid.size() || !std::all_of(bytes->begin(), bytes->end(), is_byte))
                refuse("uuid", "16 bytes");
            for (size_t byte = 0; byte < uuid.size(); ++byte) uuid[byte] = (*bytes)[byte].get<uint8_t>();
        }
        object.finish();
        has_preamble_ = true;
    }

    void read_alias(Object& object) {
        const std::string name = object.text("name");
        FieldClass type = read_field(object.require("field-class"), 0);
        object.finish();
        builder_.declared().charge(type);
        if (!aliases_.emplace(name, std::move(type)).second)
            throw Error("the alias " + in_quotes(name) + " is defined twice");
    }

    void read_trace(Object& object) {
        if (has_trace_class_ || !builder_.trace().streams.empty())
            throw Error("there can be one trace class, before the data stream classes");
        has_trace_class_ = within_trace_class_ = true;
        object.skip_identity();
        if (const Json* environment = object.object("environment")) {
            for (auto entry = environment->begin(); entry != environment->end(); ++entry) {
                auto& value =
                    builder_.trace().environment.emplace_back(EnvironmentEntry{entry.key(), {}}).value;
                if (entry->is_string()) {
                    value = entry->get<std::string>();
                } else if (entry->is_number_integer()) {
                    value = entry->get<int64_t>();
                } else {
                    refuse(entry.key(), "a string or an integer");
                }
            }
        }
        builder_.set_packet_header(read_scope(object, "packet-header-field-class", Scope::packet_header));
        object.finish();
        within_trace_class_ = false;
    }

    void read_clock(Object& object) {
        ClockClass clock{.name = object.text("id"),
                         .description = object.text("description", ""),
                         .uuid = parse_uuid(object.text("uid", "")),
                         .frequency = object.number("frequency"),
                         .precision = object.number("precision", 0)};
        object.skip_identity();
        object.number("accuracy", 0);
        const Json* origin = object.find("origin");
        if (origin != nullptr && !origin->is_object() && *origin != "unix-epoch")
            refuse("origin", "\"unix-epoch\" or an object");
        clock.origin_is_unix_epoch = origin != nullptr && origin->is_string();
        if (const Json* json = object.find("offset-from-origin")) {
            Object offset(*json, "offset-from-origin");
            if (const Json* seconds = offset.find("seconds"))
                clock.offset_seconds = to_signed(*seconds, "seconds");
            clock.offset_cycles = offset.number("cycles", 0);
            offset.finish();
        }
        object.finish();
        builder_.add_clock(std::move(clock));
    }

    void read_stream(Object& object) {
        StreamClass stream{
            .id = object.number("id", 0),
            .clock = object.text("default-clock-class-id", ""),
            .packet_context = read_scope(object, "packet-context-field-class", Scope::packet_context),
            .event_header = read_scope(object, "event-record-header-field-class", Scope::event_header),
            .common_context =
                read_scope(object, "event-record-common-context-field-class", Scope::common_context)};
        object.skip_identity();
        object.finish();
        if (!stream.clock.empty() && !builder_.has_clock(stream.clock))
            throw Error("unknown clock " + in_quotes(stream.clock));
        if (stream.clock.empty() && holds_timestamps(stream))
            throw Error("a data stream class with timestamps needs a default clock");
        builder_.add_stream(std::move(stream));
    }

    void read_event(Object& object) {
        EventClass event{
            .id = object.number("id", 0),
            .name = object.text("name", ""),
            .specific_context = read_scope(object, "specific-context-field-class", Scope::specific_context),
            .payload = read_scope(object, "payload-field-class", Scope::payload)};
        if (const Json* attributes = object.object("attributes")) {
            for (const char* owner : {"lttng.org,2009", babeltrace_namespace}) {
                if (const auto found = attributes->find(owner); found != attributes->end())
                    read_known_attributes(*found, event);
            }
        }
        const uint64_t stream_class_id = object.number("data-stream-class-id", 0);
        object.skip_identity();
        object.finish();
        builder_.add_event(stream_class_id, std::move(event));
    }

    static void read_known_attributes(const Json& json, EventClass& event) {
        if (const auto uri = json.find("emf-uri"); uri != json.end() && uri->is_string())
            event.emf_uri = uri->get<std::string>();
        const auto level = json.find("log-level");
        if (level == json.end() || !level->is_string()) return;
        const auto found =
            std::find(log_level_names.begin(), log_level_names.end(), level->get<std::string>());
        if (found != log_level_names.end()) event.log_level = found - log_level_names.begin();
    }

    std::optional<FieldClass> read_scope(Object& object, const char* name, Scope scope) {
        const Json* json = object.find(name);
        if (json == nullptr) return std::nullopt;
        FieldClass type = read_field(*json, 0);
        check_roles(type, scope);
        return type;
    }

    FieldClass read_field(const Json& json, size_t depth) {
        check_nesting(depth);
        if (json.is_string()) {
            const auto alias = aliases_.find(json.get<std::string>());
            if (alias == aliases_.end()) throw Error("unknown alias " + in_quotes(json.get<std::string>()));
            builder_.budget().charge(alias->second, depth);
            return alias->second;
        }
        Object object(json, "a field class");
        const std::string name = object.text("type");
        const auto rest = [&](std::string_view prefix) {
            return name.starts_with(prefix) ? name.substr(prefix.size()) : "";
        };
        std::optional<FieldClass> type;
        if (name == "structure") type = read_structure(object, depth);
        if (name == "variant" || name == "optional") type = read_selection(object, name == "variant", depth);
        if (name == "null-terminated-string") type = read_sized(object, "string", Extent::terminated, depth);
        if (name.starts_with("fixed-length-")) type = read_number(object, rest("fixed-length-"), true);
        if (name.starts_with("variable-length-")) type = read_number(object, rest("variable-length-"), false);
        if (name.starts_with("static-length-"))
            type = read_sized(object, rest("static-length-"), Extent::fixed, depth);
        if (name.starts_with("dynamic-length-"))
            type = read_sized(object, rest("dynamic-length-"), Extent::dynamic, depth);
        if (!type) throw Error("unknown type of field " + in_quotes(name));
        object.finish();
        return std::move(*type);
    }

    std::optional<FieldClass> read_sized(Object& object, std::string_view name, Extent extent, size_t depth) {
        FieldClass type = string();
        type.extent = extent;
        if (extent == Extent::fixed) type.length = object.number("length");
        if (extent == Extent::dynamic) type.location = read_location(object.require("length-field-location"));
        if (name == "string") {
            type.encoding =
                Encoding(position_in(ctf2_encoding_names, object.text("encoding", "utf-8"), "encoding"));
        } else if (name == "blob") {
            type.kind = Kind::blob;
            object.text("media-type", "");
            if (extent == Extent::fixed) read_roles(object, type);
        } else if (name == "array") {
            type.kind = Kind::array;
            type.alignment = object.alignment("minimum-alignment");
            type.members.push_back({"", read_field(object.require("element-field-class"), depth + 1)});
        } else {
            return std::nullopt;
        }
        return type;
    }

    void read_members(const Json& list, FieldClass& type, size_t depth) {
        if (list.size() > limits::members)
            throw Error(fmt::format("a type has more than {} members", limits::members));
        const bool is_structure = type.kind == Kind::structure;
        std::set<std::string> names;
        for (const Json& json : list) {
            Object object(json, "a member");
            Member member{object.text("name", is_structure ? nullptr : ""),
                          read_field(object.require("field-class"), depth + 1)};
            if (!is_structure)
                member.selected_by = read_ranges(object.require("selector-field-ranges"), std::nullopt);
            // The specification forbids a repeated name, but other readers take it, and JSON output needs it
            // unique.
            while (is_structure && !names.insert(member.name).second)
                member.name += "_" + std::to_string(type.members.size() + 1);
            object.finish();
            type.members.push_back(std::move(member));
        }
    }

    FieldClass read_structure(Object& object, size_t depth) {
        FieldClass type;
        type.alignment = object.alignment("minimum-alignment");
        if (const Json* members = object.list("member-classes")) read_members(*members, type, depth);
        return type;
    }

    FieldClass read_selection(Object& object, bool is_variant, size_t depth) {
        FieldClass type;
        type.kind = is_variant ? Kind::variant : Kind::optional;
        type.location = read_location(object.require("selector-field-location"));
        if (is_variant) {
            const Json* options = object.list("options");
            if (options == nullptr || options->empty()) throw Error("a variant needs 'options'");
            read_members(*options, type, depth);
        } else {
            type.members.push_back({"", read_field(object.require("field-class"), depth + 1)});
            if (const Json* ranges = object.find("selector-field-ranges"))
                type.members[0].selected_by = read_ranges(*ranges, std::nullopt);
        }
        return type;
    }

    std::string_view text_;
    TraceBuilder builder_;
    std::map<std::string, FieldClass> aliases_;
    bool has_preamble_ = false;
    bool has_trace_class_ = false;
    /// Stays set if the trace class is broken, without which no packet can be read.
    bool within_trace_class_ = false;
};

}  // namespace

Metadata parse_ctf2(std::string_view text) { return Ctf2Parser(text).parse(); }

}  // namespace furrow::ctf
