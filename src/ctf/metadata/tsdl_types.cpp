#include "ctf/metadata/tsdl_types.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "ctf/limits.hpp"
#include "text/printable.hpp"

namespace furrow::ctf {
namespace {

using text::in_quotes;

bool is_one_of(std::string_view word, std::initializer_list<std::string_view> words) {
    return std::find(words.begin(), words.end(), word) != words.end();
}

bool is_reserved(std::string_view word) {
    return is_one_of(word, {"align", "callsite", "clock", "enum", "env", "event", "floating_point", "integer",
                            "stream", "string", "struct", "trace", "typealias", "typedef", "variant"});
}

uint32_t alignment_from(const TsdlValue& value) {
    const uint64_t bits = value.to_unsigned("align");
    if (!std::has_single_bit(bits) || bits > limits::alignment) {
        throw Error(
            fmt::format("an alignment must be a power of two up to {}, not {}", limits::alignment, bits));
    }
    return static_cast<uint32_t>(bits);
}

uint8_t base_from(const TsdlValue& value) {
    const std::string word =
        value.type == TsdlValue::Type::number ? std::to_string(value.to_unsigned("base")) : value.text;
    if (is_one_of(word, {"10", "decimal", "dec", "d", "i", "u"})) return 10;
    if (is_one_of(word, {"16", "hexadecimal", "hex", "x", "X", "p"})) return 16;
    if (is_one_of(word, {"8", "octal", "oct", "o"})) return 8;
    if (is_one_of(word, {"2", "binary", "bin", "b"})) return 2;
    throw Error("unknown base " + in_quotes(word));
}

bool is_text_encoding(const TsdlValue& value) {
    const std::string& word = value.to_text("encoding");
    if (word == "none") return false;
    if (is_one_of(word, {"UTF8", "utf8", "utf-8", "UTF-8", "ASCII", "ascii"})) return true;
    throw Error("unknown encoding " + in_quotes(word));
}

std::vector<std::string> split_path(std::string_view path) {
    std::vector<std::string> names;
    for (size_t start = 0; start <= path.size();) {
        const size_t end = std::min(path.find('.', start), path.size());
        names.emplace_back(path.substr(start, end - start));
        start = end + 1;
    }
    return names;
}

void add_member(TsdlType& parent, std::string name, TsdlType member) {
    parent.height = std::max(parent.height, member.height + 1);
    check_nesting(parent.height);
    merge_clock(parent.clock, member.clock);
    if (parent.field.members.size() == limits::members)
        throw Error(fmt::format("a type has more than {} members", limits::members));
    parent.field.members.push_back({std::move(name), std::move(member.field)});
}

}  // namespace

void note_attribute(std::set<std::string>& seen, const std::string& name) {
    if (!seen.insert(name).second) throw Error(in_quotes(name) + " is given twice");
}

void merge_clock(std::string& clock, const std::string& other) {
    if (clock.empty()) clock = other;
    if (!other.empty() && other != clock) {
        throw Error("one stream cannot count two clocks, " + in_quotes(clock) + " and " + in_quotes(other));
    }
}

void TsdlTypeParser::define(const std::string& name, const TsdlType& type) {
    builder_.budget().charge(type.field);
    builder_.declared().charge(type.field);
    if (!scopes_.back().emplace(name, type).second)
        throw Error("the type " + in_quotes(name) + " is defined twice");
}

TsdlType TsdlTypeParser::look_up(const std::string& name) {
    for (auto scope = scopes_.rbegin(); scope != scopes_.rend(); ++scope) {
        const auto found = scope->find(name);
        if (found == scope->end()) continue;
        builder_.budget().charge(found->second.field);
        return found->second;
    }
    throw Error("unknown type " + in_quotes(name));
}

bool TsdlTypeParser::take_alias() {
    if (lexer_.take("typealias")) {
        const TsdlType type = subscripts(specifier(false));
        lexer_.expect(":=");
        define(type_name(false), type);
    } else if (lexer_.take("typedef")) {
        const TsdlType base = specifier(true);
        do {
            const auto [name, type] = declarator(base);
            if (is_reserved(name)) throw Error(in_quotes(name) + " is a keyword and cannot name a type");
            define(name, type);
        } while (lexer_.take(","));
    } else {
        return false;
    }
    lexer_.expect(";");
    return true;
}

bool TsdlTypeParser::take_declaration() {
    depth_ = 0;
    if (take_alias()) return true;
    if (!is_one_of(lexer_.token(), {"struct", "variant", "enum"})) return false;
    do {
        specifier(false);
    } while (is_one_of(lexer_.token(), {"struct", "variant", "enum"}));
    lexer_.expect(";");
    return true;
}

TsdlType TsdlTypeParser::specifier(bool before_declarator) {
    check_nesting(depth_++);
    lexer_.take("const");
    TsdlType type = lexer_.take("integer")          ? integer()
                    : lexer_.take("floating_point") ? real()
                    : lexer_.take("string")         ? string()
                    : lexer_.take("enum")           ? enumeration()
                    : lexer_.take("struct")         ? structure()
                    : lexer_.take("variant")        ? variant()
                                                    : look_up(type_name(before_declarator));
    --depth_;
    return type;
}

/// A name such as "unsigned long" or "void *". Before a declarator, the last word is the field's.
std::string TsdlTypeParser::type_name(bool before_declarator) {
    std::string name;
    while (lexer_.sees_identifier() || (lexer_.sees("*") && !name.empty())) {
        const size_t offset = lexer_.offset();
        const std::string_view word = lexer_.advance();
        const bool is_last = !lexer_.sees_identifier() && !lexer_.sees("*") && !lexer_.sees("(");
        if (before_declarator && is_last && !name.empty()) {
            lexer_.seek(offset);
            break;
        }
        if (is_reserved(word)) throw Error(in_quotes(word) + " is a keyword and cannot name a type");
        if (word != "const") name.append(name.empty() ? "" : " ").append(word);
    }
    if (name.empty()) lexer_.fail_expecting("a type");
    return name;
}

std::pair<std::string, TsdlType> TsdlTypeParser::declarator(TsdlType type) {
    const bool in_parentheses = lexer_.take("(");
    std::string name(lexer_.identifier());
    if (in_parentheses) lexer_.expect(")");
    return {std::move(name), subscripts(std::move(type))};
}

TsdlType TsdlTypeParser::subscripts(TsdlType type) {
    std::vector<TsdlValue> lengths;
    while (lexer_.take("[")) {
        check_nesting(lengths.size());
        lengths.push_back(lexer_.value());
        lexer_.expect("]");
    }
    // As in C, the first subscript is the outermost array.
    for (auto length = lengths.rbegin(); length != lengths.rend(); ++length)
        type = array_of(std::move(type), *length);
    return type;
}

TsdlType TsdlTypeParser::array_of(TsdlType element, const TsdlValue& length) {
    TsdlType type;
    if (element.is_character && element.field.bits == 8 && element.field.alignment == 8) {
        type.field = ctf::string();
    } else {
        type.field.kind = Kind::array;
        add_member(type, "", std::move(element));
    }
    type.field.extent = Extent::fixed;
    if (length.type != TsdlValue::Type::name) {
        type.field.length = length.to_unsigned("an array's length");
    } else if (length.text.starts_with("env.")) {
        const auto& entries = builder_.trace().environment;
        const auto entry = std::find_if(entries.begin(), entries.end(), [&](const EnvironmentEntry& each) {
            return each.name == length.text.substr(4);
        });
        const int64_t* number = entry == entries.end() ? nullptr : std::get_if<int64_t>(&entry->value);
        if (number == nullptr || *number < 0)
            throw Error("the length " + in_quotes(length.text) + " is not a number, 0 or more");
        type.field.length = static_cast<uint64_t>(*number);
    } else {
        type.field.extent = Extent::dynamic;
        type.field.location.path = split_path(length.text);
    }
    return type;
}

/// Unknown attributes are passed over, as later versions of a tracer may add some.
void TsdlTypeParser::attributes(const AttributeHandler& handle) {
    std::set<std::string> seen;
    lexer_.expect("{");
    while (!lexer_.take("}")) {
        const std::string name(lexer_.identifier());
        note_attribute(seen, name);
        lexer_.expect("=");
        handle(name, lexer_.value());
        lexer_.expect(";");
    }
}

ByteOrder TsdlTypeParser::byte_order(const TsdlValue& value) const {
    const std::string& word = value.to_text("byte_order");
    if (!is_one_of(word, {"native", "le", "be", "network"}))
        throw Error("unknown byte order " + in_quotes(word));
    return word == "native" ? byte_order_ : word == "le" ? ByteOrder::little : ByteOrder::big;
}

TsdlType TsdlTypeParser::integer() {
    TsdlType type{unsigned_integer(0).with_byte_order(byte_order_)};
    FieldClass& field = type.field;
    std::optional<uint32_t> alignment;
    uint64_t bits = 0;
    attributes([&](const std::string& name, const TsdlValue& value) {
        if (name == "size") bits = value.to_unsigned(name);
        if (name == "align") alignment = alignment_from(value);
        if (name == "signed") field.is_signed = value.to_boolean(name);
        if (name == "base") field.base = base_from(value);
        if (name == "byte_order") field.byte_order = byte_order(value);
        if (name == "encoding") type.is_character = is_text_encoding(value);
        if (name != "map") return;
        const std::vector<std::string> path = split_path(value.to_text(name));
        if (path[0] != "clock") return;
        if (path.size() != 3 || path[2] != "value") throw Error("'map' must be clock.NAME.value");
        if (!builder_.has_clock(path[1])) throw Error("unknown clock " + in_quotes(path[1]));
        type.clock = path[1];
        field.roles = bit_of(Role::timestamp);
    });
    if (bits == 0 || bits > 64) throw Error("an integer needs a size from 1 to 64 bits");
    field.bits = static_cast<uint8_t>(bits);
    field.alignment = alignment.value_or(bits % 8 == 0 ? 8 : 1);
    return type;
}

TsdlType TsdlTypeParser::real() {
    TsdlType type{ctf::real(0).with_byte_order(byte_order_)};
    uint64_t exponent = 0;
    uint64_t mantissa = 0;
    attributes([&](const std::string& name, const TsdlValue& value) {
        if (name == "exp_dig") exponent = value.to_unsigned(name);
        if (name == "mant_dig") mantissa = value.to_unsigned(name);
        if (name == "align") type.field.alignment = alignment_from(value);
        if (name == "byte_order") type.field.byte_order = byte_order(value);
    });
    if (!(exponent == 5 && mantissa == 11) && !(exponent == 8 && mantissa == 24) &&
        !(exponent == 11 && mantissa == 53)) {
        throw Error(
            "a floating-point number needs an exp_dig and a mant_dig of 5 and 11, 8 and 24, or 11 and 53");
    }
    type.field.bits = static_cast<uint8_t>(exponent + mantissa);
    return type;
}

TsdlType TsdlTypeParser::string() {
    if (lexer_.sees("{")) {
        attributes([](const std::string& name, const TsdlValue& value) {
            if (name == "encoding") is_text_encoding(value);
        });
    }
    return {ctf::string()};
}

TsdlType TsdlTypeParser::enumeration() {
    const std::string name = lexer_.sees_identifier() ? "enum " + std::string(lexer_.advance()) : "";
    if (!name.empty() && !lexer_.sees(":") && !lexer_.sees("{")) return look_up(name);
    TsdlType type = lexer_.take(":") ? specifier(false) : look_up("int");
    if (type.field.kind != Kind::integer || !type.field.mappings.empty())
        throw Error("an enumeration must be based on an integer");
    enumerators(type.field);
    if (!name.empty()) define(name, type);
    return type;
}

void TsdlTypeParser::enumerators(FieldClass& type) {
    const auto number = [&] {
        const TsdlValue value = lexer_.value();
        if (!type.is_signed) return value.to_unsigned("a value of an unsigned enumeration");
        return static_cast<uint64_t>(value.to_signed("a value of a signed enumeration"));
    };
    std::map<std::string, size_t> positions;
    uint64_t next = 0;
    lexer_.expect("{");
    do {
        if (lexer_.sees("}") && !positions.empty()) break;
        std::string label = lexer_.sees_string() ? lexer_.value().text : std::string(lexer_.identifier());
        Range range{next, next};
        if (lexer_.take("=")) {
            range.lower = number();
            range.upper = lexer_.take("...") ? number() : range.lower;
        }
        if (type.is_signed ? int64_t(range.lower) > int64_t(range.upper) : range.lower > range.upper) {
            throw Error("the range of " + in_quotes(label) + " ends before it starts");
        }
        next = range.upper + 1;
        const auto [position, is_new] = positions.emplace(label, type.mappings.size());
        if (is_new) type.mappings.push_back({std::move(label), {}});
        type.mappings[position->second].ranges.push_back(range);
    } while (lexer_.take(","));
    lexer_.expect("}");
}

TsdlType TsdlTypeParser::structure() {
    const std::string name = lexer_.sees_identifier() ? "struct " + std::string(lexer_.advance()) : "";
    const bool has_body = name.empty() || lexer_.sees("{");
    TsdlType type = has_body ? body(Kind::structure) : look_up(name);
    if (lexer_.take("align")) {
        lexer_.expect("(");
        type.field.alignment = alignment_from(lexer_.value());
        lexer_.expect(")");
    }
    if (has_body && !name.empty()) define(name, type);
    return type;
}

TsdlType TsdlTypeParser::variant() {
    const std::string name = lexer_.sees_identifier() ? "variant " + std::string(lexer_.advance()) : "";
    std::vector<std::string> tag;
    if (lexer_.take("<")) {
        tag = split_path(lexer_.dotted_name());
        lexer_.expect(">");
    }
    const bool has_body = name.empty() || lexer_.sees("{");
    TsdlType type = has_body ? body(Kind::variant) : look_up(name);
    // The tag belongs to the use, not to the name.
    if (has_body && !name.empty()) define(name, type);
    type.field.location.path = std::move(tag);
    return type;
}

TsdlType TsdlTypeParser::body(Kind kind) {
    const NameScope scope(*this);
    TsdlType type;
    type.field.kind = kind;
    std::set<std::string> names;
    lexer_.expect("{");
    while (!lexer_.take("}")) {
        if (take_alias()) continue;
        const bool may_stand_alone = is_one_of(lexer_.token(), {"struct", "variant", "enum"});
        TsdlType base = specifier(true);
        if (may_stand_alone && lexer_.take(";")) continue;
        for (;;) {
            auto [name, member] = declarator(base);
            if (!names.insert(name).second) throw Error("there are two fields named " + in_quotes(name));
            if (member.field.kind == Kind::variant && member.field.location.path.empty()) {
                throw Error("the variant " + in_quotes(name) + " has no tag");
            }
            add_member(type, std::move(name), std::move(member));
            if (!lexer_.take(",")) break;
            builder_.budget().charge(base.field);
        }
        lexer_.expect(";");
    }
    return type;
}

}  // namespace furrow::ctf
