#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <map>
#include <set>

#include "ctf/metadata_writer.hpp"
#include "ctf/tsdl_names.hpp"
#include "os/error.hpp"
#include "text/printable.hpp"

namespace furrow::ctf {
namespace {

std::string literal(std::string_view text) {
    std::string result = "\"";
    while (!text.empty()) {
        const size_t length = text::utf8_length(text);
        const auto lead = static_cast<unsigned char>(text[0]);
        if (length == 0 || lead == 0) {
            result += "\uFFFD";
        } else if (lead < 0x20) {
            // Babeltrace takes an octal escape only if it starts with a zero, as these do.
            result += fmt::format("\\{:03o}", lead);
        } else {
            if (lead == '"' || lead == '\\') result += '\\';
            result += text.substr(0, length);
        }
        text.remove_prefix(std::max<size_t>(length, 1));
    }
    return result + '"';
}

std::string identifier(std::string name) {
    std::replace_if(
        name.begin(), name.end(), [](unsigned char letter) { return letter > 127 || !std::isalnum(letter); },
        '_');
    return name;
}

std::string_view order_name(ByteOrder order) { return order == ByteOrder::little ? "le" : "be"; }

/// Writes the declaration of one scope.
class ScopeWriter {
public:
    ScopeWriter(Scope scope, std::string clock)
        : prefix_(scope >= Scope::common_context ? "_" : ""), clock_(std::move(clock)) {}

    std::string declare(const FieldClass& type, const std::string& declarator, size_t depth) {
        switch (type.kind) {
            case Kind::integer: return integer_type(type) + declarator;
            case Kind::real: return real_type(type) + declarator;
            case Kind::structure: return structure_type(type, depth) + declarator;
            case Kind::variant: return variant_type(type, depth) + declarator;
            case Kind::array: return declare(type.element(), declarator + subscript(type), depth);
            case Kind::blob: return integer_type(unsigned_integer(8)) + declarator + subscript(type);
            case Kind::string:
                if (type.encoding != Encoding::utf8) break;
                if (type.extent == Extent::terminated) return "string" + declarator;
                return integer_type(signed_integer(8), "UTF8") + declarator + subscript(type);
            default: break;
        }
        throw Error("CTF 1.8 cannot express the type of the field" + declarator);
    }

private:
    std::string integer_type(const FieldClass& type, std::string_view encoding = "none") const {
        if (type.bits == 0 || type.reversed_bits)
            throw Error("CTF 1.8 has only plain integers of fixed size");
        std::string text =
            fmt::format("integer {{ size = {}; align = {}; signed = {}; encoding = {}; base = {};", type.bits,
                        type.alignment, type.is_signed ? 1 : 0, encoding, type.base);
        text += byte_order(type);
        if (!clock_.empty() && (type.has_role(Role::timestamp) || type.has_role(Role::end_timestamp))) {
            text += " map = clock." + identifier(clock_) + ".value;";
        }
        text += " }";
        return type.mappings.empty() ? text : "enum : " + text + " { " + enumerators(type) + "}";
    }

    static std::string enumerators(const FieldClass& type) {
        const auto number = [&](uint64_t value) {
            return type.is_signed ? std::to_string(static_cast<int64_t>(value)) : std::to_string(value);
        };
        std::string text;
        for (const Mapping& mapping : type.mappings) {
            for (const Range& range : mapping.ranges) {
                text += literal(mapping.label) + " = " + number(range.lower);
                text += range.upper == range.lower ? ", " : " ... " + number(range.upper) + ", ";
            }
        }
        return text;
    }

    static std::string real_type(const FieldClass& type) {
        if (type.bits != 32 && type.bits != 64)
            throw Error("CTF 1.8 readers know reals of 32 and 64 bits only");
        return fmt::format("floating_point {{ exp_dig = {}; mant_dig = {}; align = {};{} }}",
                           type.bits == 32 ? 8 : 11, type.bits == 32 ? 24 : 53, type.alignment,
                           byte_order(type));
    }

    static std::string byte_order(const FieldClass& type) {
        if (type.byte_order == native_byte_order) return "";
        return fmt::format(" byte_order = {};", order_name(type.byte_order));
    }

    std::string spell(const std::string& name) const { return prefix_ + identifier(name); }

    /// TSDL chooses an option by its name, so the selector's labels must be written exactly as the options
    /// are.
    FieldClass with_option_labels(const Member& selector, const FieldClass& parent) const {
        FieldClass type = selector.type;
        for (const Member& sibling : parent.members) {
            if (sibling.type.kind != Kind::variant) continue;
            if (sibling.type.location.path != std::vector{selector.name}) continue;
            for (const Member& option : sibling.type.members) {
                for (Mapping& mapping : type.mappings) {
                    if (mapping.ranges == option.selected_by) mapping.label = spell(option.name);
                }
            }
        }
        return type;
    }

    std::string structure_type(const FieldClass& type, size_t depth) {
        std::string text = "struct {\n";
        std::set<std::string> taken;
        spellings_.emplace_back();
        for (const Member& member : type.members) {
            // Two names may differ only in characters that an identifier cannot hold.
            std::string name = spell(member.name);
            for (size_t copy = 2; !taken.insert(name).second; ++copy) {
                name = fmt::format("{}_{}", spell(member.name), copy);
            }
            text += std::string(depth + 1, '\t');
            text += member.type.mappings.empty()
                        ? declare(member.type, " " + name, depth + 1)
                        : declare(with_option_labels(member, type), " " + name, depth + 1);
            text += ";\n";
            spellings_.back()[member.name] = name;
        }
        spellings_.pop_back();
        text += std::string(depth, '\t') + "}";
        return type.alignment > 1 ? fmt::format("{} align({})", text, type.alignment) : text;
    }

    std::string variant_type(const FieldClass& type, size_t depth) {
        std::string text = "variant <" + path(type.location) + "> {\n";
        for (const Member& option : type.members) {
            text += std::string(depth + 1, '\t');
            text += declare(option.type, " " + spell(option.name), depth + 1) + ";\n";
        }
        return text + std::string(depth, '\t') + "}";
    }

    std::string subscript(const FieldClass& type) const {
        return "[" + (type.extent == Extent::fixed ? std::to_string(type.length) : path(type.location)) + "]";
    }

    std::string path(const FieldLocation& location) const {
        if (!location.origin && location.path.size() == 1 && location.levels_up < spellings_.size()) {
            const auto& names = spellings_[spellings_.size() - 1 - location.levels_up];
            if (const auto found = names.find(location.path[0]); found != names.end()) return found->second;
        }
        std::string text = location.origin ? std::string(tsdl_scope_names[size_t(*location.origin)]) : "";
        const std::string prefix = !location.origin                           ? prefix_
                                   : location.origin >= Scope::common_context ? "_"
                                                                              : "";
        for (const std::string& name : location.path) {
            text += (text.empty() ? "" : ".") + prefix + identifier(name);
        }
        return text;
    }

    /// The fields that users name get an underscore, which keeps them apart from TSDL's keywords.
    std::string prefix_;
    std::string clock_;
    /// For each open structure, the names that its members so far have got.
    std::vector<std::map<std::string, std::string>> spellings_;
};

std::string assign(std::string_view name, Scope scope, const std::optional<FieldClass>& type,
                   const std::string& clock = "") {
    if (!type) return "";
    return fmt::format("\t{} := {};\n", name, ScopeWriter(scope, clock).declare(*type, "", 1));
}

std::string clock_block(const ClockClass& clock) {
    std::string text = "clock {\n\tname = " + literal(identifier(clock.name)) + ";\n";
    if (clock.uuid) text += "\tuuid = \"" + format_uuid(*clock.uuid) + "\";\n";
    if (!clock.description.empty()) text += "\tdescription = " + literal(clock.description) + ";\n";
    text += fmt::format("\tfreq = {};\n", clock.frequency);
    if (clock.precision != 0) text += fmt::format("\tprecision = {};\n", clock.precision);
    // LTTng gives the whole offset in cycles, and some of its readers look nowhere else.
    int64_t cycles = 0;
    if (clock.offset_seconds >= 0 &&
        !__builtin_mul_overflow(clock.offset_seconds, clock.frequency, &cycles) &&
        !__builtin_add_overflow(cycles, clock.offset_cycles, &cycles)) {
        text += fmt::format("\toffset = {};\n", cycles);
    } else {
        text += fmt::format("\toffset_s = {};\n\toffset = {};\n", clock.offset_seconds, clock.offset_cycles);
    }
    if (clock.origin_is_unix_epoch) text += "\tabsolute = TRUE;\n";
    return text + "};\n\n";
}

class TsdlWriter final : public MetadataWriter {
public:
    std::string preamble(const TraceClass& trace) const override {
        std::string text = "/* CTF 1.8 */\n\ntrace {\n\tmajor = 1;\n\tminor = 8;\n";
        if (trace.uuid) text += "\tuuid = \"" + format_uuid(*trace.uuid) + "\";\n";
        text += fmt::format("\tbyte_order = {};\n", order_name(native_byte_order));
        text += assign("packet.header", Scope::packet_header, trace.packet_header) + "};\n\n";
        if (!trace.environment.empty()) {
            text += "env {\n";
            for (const auto& [name, value] : trace.environment) {
                const auto* number = std::get_if<int64_t>(&value);
                text += fmt::format("\t{} = {};\n", identifier(name),
                                    number ? std::to_string(*number) : literal(std::get<std::string>(value)));
            }
            text += "};\n\n";
        }
        for (const ClockClass& clock : trace.clocks) text += clock_block(clock);
        return text;
    }

    std::string stream_class(const StreamClass& stream) const override {
        return fmt::format(
            "stream {{\n\tid = {};\n{}{}{}}};\n\n", stream.id,
            assign("event.header", Scope::event_header, stream.event_header, stream.clock),
            assign("packet.context", Scope::packet_context, stream.packet_context, stream.clock),
            assign("event.context", Scope::common_context, stream.common_context));
    }

    std::string event_class(uint64_t stream_class_id, const EventClass& event) const override {
        std::string text = fmt::format("event {{\n\tname = {};\n\tid = {};\n\tstream_id = {};\n",
                                       literal(event.name), event.id, stream_class_id);
        if (event.log_level) text += fmt::format("\tloglevel = {};\n", *event.log_level);
        if (event.emf_uri) text += "\tmodel.emf.uri = " + literal(*event.emf_uri) + ";\n";
        text += assign("context", Scope::specific_context, event.specific_context);
        return text + assign("fields", Scope::payload, event.payload) + "};\n\n";
    }
};

}  // namespace

const MetadataWriter& tsdl_writer() {
    static const TsdlWriter writer;
    return writer;
}

}  // namespace furrow::ctf
