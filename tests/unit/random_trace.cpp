#include "random_trace.hpp"

#include <charconv>
#include <cmath>

namespace furrow::testing {
namespace {

using namespace ctf;
using Json = nlohmann::json;

constexpr int64_t clock_offset = 1'700'000'000;
constexpr uint64_t extended_mark = 31;
constexpr unsigned short_time_bits = 27;

uint64_t low_bits(uint64_t value, unsigned bits) {
    return bits == 0 ? value : value & (UINT64_MAX >> (64 - bits));
}

uint32_t boundary_of(const FieldClass& field) {
    uint32_t boundary = field.alignment;
    if (field.kind == Kind::variant || field.kind == Kind::optional) return 1;
    for (const Member& member : field.members) boundary = std::max(boundary, boundary_of(member.type));
    return boundary;
}

}  // namespace

RandomTrace::RandomTrace(unsigned seed, Format format)
    : random_(seed),
      is_ctf2_(format == Format::ctf_2),
      order_(below(3) == 0 ? ByteOrder::big : ByteOrder::little) {
    type.format = format;
    make_classes();
    for (uint64_t packets = 1 + below(3); packets-- > 0;) put_packet();
}

FieldClass RandomTrace::number_type(Kind kind, unsigned bits, bool is_signed) {
    FieldClass number = integer(bits, is_signed).with_byte_order(order_);
    number.kind = kind;
    if (below(3) == 0) number.alignment = 1U << below(8);
    if (bits % 8 == 0 && number.alignment >= 8) number.byte_order = ByteOrder(below(2));
    number.reversed_bits = is_ctf2_ && below(8) == 0;
    return number;
}

FieldClass RandomTrace::sized_type(FieldClass sized, Members& siblings) {
    const bool may_be_empty = is_ctf2_ || sized.kind != Kind::string;
    sized.extent = Extent::fixed;
    sized.length = (below(5) + (may_be_empty ? 0 : 1)) * unit_bytes(sized.encoding);
    if (below(2) == 0 || sized.encoding != Encoding::utf8) return sized;
    siblings.push_back({new_name(may_be_empty ? "length" : "length_of_text"),
                        number_type(Kind::integer, 3 + below(30), false)});
    sized.extent = Extent::dynamic;
    sized.length = 0;
    sized.location.path = {siblings.back().name};
    return sized;
}

FieldClass RandomTrace::choice_type(Members& siblings, unsigned depth) {
    // TSDL puts an underscore before the name of an option, and so before its label.
    const FieldClass selector =
        number_type(Kind::integer, 4 + below(20), below(2) == 0)
            .with_mappings({{"_first", {{0, 0}}}, {"_second", {{1, 2}}}, {"_third", {{3, 4}}}});
    const std::string name = new_name("selector");
    siblings.push_back({name, selector});
    Members options;
    for (const Mapping& mapping : selector.mappings)
        options.push_back({mapping.label.substr(1), any_type(siblings, depth + 1)});
    return variant(name, selector, options);
}

FieldClass RandomTrace::ctf2_type(Members& siblings, unsigned depth) {
    FieldClass field = string();
    switch (below(7)) {
        case 0: return number_type(Kind::boolean, 1 + below(64), false);
        case 1: return number_type(Kind::bit_array, 1 + below(64), false);
        case 2: return integer(0, below(2) == 0);
        case 3: return number_type(Kind::real, 16, false);
        case 4: field.kind = Kind::blob; return sized_type(field, siblings);
        case 5:
            field.encoding = Encoding(1 + below(4));
            return below(2) == 0 ? field : sized_type(field, siblings);
        default:
            field = {.kind = Kind::optional,
                     .mappings = {},
                     .location = {{}, 0, {new_name("selector")}},
                     .members = {}};
            siblings.push_back({field.location.path[0], unsigned_integer(8)});
            field.members.push_back({"", any_type(siblings, depth + 1), {{1, 3}}});
            return field;
    }
}

FieldClass RandomTrace::any_type(Members& siblings, unsigned depth) {
    // babeltrace2 2.0 prints any hexadecimal number of 61 to 63 bits as 0x0.
    const unsigned bits = 1 + below(64);
    const unsigned base = bits > 60 && bits < 64 ? 10 : std::array{2, 8, 10, 16}[below(4)];
    if (is_ctf2_ && depth < 4 && below(4) == 0) return ctf2_type(siblings, depth);
    switch (below(depth < 3 ? 10 : 7)) {
        case 0:
        case 1: return number_type(Kind::integer, 8U << below(4), below(2) == 0);
        case 2: {
            FieldClass number = number_type(Kind::integer, bits, below(2) == 0);
            number.base = static_cast<uint8_t>(base);
            return number;
        }
        case 3:
            return number_type(Kind::integer, 3, false)
                .with_mappings({{"high", {{2, 5}}}, {"low", {{0, 2}}}});
        case 4: return number_type(Kind::real, 32U << below(2), false);
        case 5: return string();
        case 6: return sized_type(string(), siblings);
        case 7: return sized_type(array(any_type(siblings, depth + 1), 0), siblings);
        case 8: return choice_type(siblings, depth);
        default: return structure_type(depth + 1);
    }
}

FieldClass RandomTrace::structure_type(unsigned depth) {
    Members members;
    for (uint64_t count = 1 + below(4); count-- > 0;) {
        FieldClass field = any_type(members, depth);
        members.push_back({new_name("field"), std::move(field)});
    }
    return structure(members).with_alignment(below(4) == 0 ? 1U << below(8) : 1);
}

void RandomTrace::make_classes() {
    const auto number = [&](unsigned bits, Role role) {
        return unsigned_integer(bits).with_byte_order(order_).with_role(role);
    };
    const FieldClass id = number(5, Role::event_class_id)
                              .with_mappings({{"compact", {{0, extended_mark - 1}}},
                                              {"extended", {{extended_mark, extended_mark}}}});
    const FieldClass forms =
        variant("id", id,
                {{"compact", structure({{"timestamp", number(short_time_bits, Role::timestamp)}})},
                 {"extended", structure({{"id", number(32, Role::event_class_id)},
                                         {"timestamp", number(64, Role::timestamp)}})}});
    type.packet_header =
        structure({{"magic", number(32, Role::magic)}, {"stream_id", number(8, Role::stream_class_id)}});
    type.clocks = {{.name = "clock_of_test", .offset_seconds = clock_offset}};
    StreamClass& stream_class = type.streams.emplace_back(
        StreamClass{.clock = type.clocks[0].name,
                    .packet_context = structure({{"content_size", number(32, Role::content_size)},
                                                 {"packet_size", number(32, Role::packet_size)},
                                                 {"timestamp_begin", number(64, Role::timestamp)}}),
                    .event_header = structure({{"id", id}, {"v", forms}}).with_alignment(8)});
    if (below(2) == 0) stream_class.common_context = structure_type(2);
    for (uint64_t count = 1 + below(4); count-- > 0;) {
        EventClass event{
            .id = 13 * count, .name = new_name("test:event"), .payload = structure_type(below(4))};
        // babeltrace2 2.0 aborts at a length or a selector in this scope.
        if (below(4) == 0)
            event.specific_context = is_ctf2_ ? structure_type(2) : structure({{"note", string()}});
        stream_class.events.push_back(event);
    }
}

void RandomTrace::align(uint64_t boundary) {
    position_ = (position_ + boundary - 1) / boundary * boundary;
    packet_.resize(std::max<size_t>(packet_.size(), (position_ + 7) / 8));
}

void RandomTrace::put_bits(uint64_t value, unsigned bits, ByteOrder order) {
    for (unsigned bit = 0; bit < bits; ++bit, ++position_) {
        if (position_ / 8 == packet_.size()) packet_ += '\0';
        const bool is_little = order == ByteOrder::little;
        const uint64_t digit = value >> (is_little ? bit : bits - 1 - bit) & 1U;
        char& byte = packet_[position_ / 8];
        byte = static_cast<char>(byte | digit << (is_little ? position_ % 8 : 7 - position_ % 8));
    }
}

void RandomTrace::put_number(const FieldClass& field, uint64_t value) {
    for (unsigned bit = 0; bit < field.bits; ++bit) {
        const bool is_lowest_first = (field.byte_order == ByteOrder::little) != field.reversed_bits;
        put_bits(value >> (is_lowest_first ? bit : field.bits - 1 - bit), 1, field.byte_order);
    }
    __int128_t rest = field.is_signed ? __int128_t{static_cast<int64_t>(value)} : __int128_t{value};
    for (bool goes_on = field.bits == 0; goes_on; rest >>= 7) {
        goes_on = field.is_signed ? rest < -64 || rest > 63 : rest > 127;
        put_bits(static_cast<uint64_t>(rest & 127) | (goes_on ? 128 : 0), 8, order_);
    }
}

Json RandomTrace::put_integer(const FieldClass& field, const std::string& name) {
    const uint64_t edges[] = {0, UINT64_MAX, uint64_t{1} << (field.bits + 63) % 64, random_(),
                              random_() >> below(64)};
    uint64_t value = low_bits(edges[below(std::size(edges))], field.bits);
    if (name.starts_with("length") || name.starts_with("selector")) value = below(5);
    if (name.starts_with("length_of_text")) ++value;
    if (field.is_signed && field.bits != 0 && value >> (field.bits - 1) != 0)
        value |= ~low_bits(UINT64_MAX, field.bits);
    put_number(field, values_[name] = value);
    if (field.kind == Kind::boolean) return value != 0;
    Json number = field.is_signed ? Json(static_cast<int64_t>(value)) : Json(value);
    if (field.mappings.empty()) return number;
    Json labels = Json::array();
    for (const Mapping& mapping : field.mappings) {
        if (value >= mapping.ranges[0].lower && value <= mapping.ranges[0].upper)
            labels.push_back(mapping.label);
    }
    return {{"value", number}, {"labels", labels}};
}

Json RandomTrace::put_real(const FieldClass& field) {
    if (field.bits == 16) {
        const uint64_t exponent = 1 + below(30);
        const uint64_t fraction = below(1024);
        put_number(field, exponent << 10U | fraction);
        return std::ldexp(1 + static_cast<double>(fraction) / 1024, static_cast<int>(exponent) - 15);
    }
    const double value = std::ldexp(static_cast<double>(static_cast<int64_t>(random_()) >> below(64)),
                                    -static_cast<int>(below(80)));
    const auto single = static_cast<float>(value);
    put_number(field, field.bits == 64 ? std::bit_cast<uint64_t>(value) : std::bit_cast<uint32_t>(single));
    char digits[32];
    return field.bits == 64
               ? value
               : std::stod(std::string(digits, std::to_chars(digits, std::end(digits), single).ptr));
}

Json RandomTrace::put_text(const FieldClass& field, uint64_t bytes) {
    const unsigned unit_bits = 8 * unit_bytes(field.encoding);
    const bool is_big = field.encoding == Encoding::utf16be || field.encoding == Encoding::utf32be;
    const bool is_terminated = field.extent == Extent::terminated;
    const uint64_t units = is_terminated ? below(below(4) == 0 ? 100 : 10) + 2 : bytes * 8 / unit_bits;
    const uint64_t least = is_ctf2_ ? 0 : 1;
    const uint64_t letters = is_terminated ? units - 2 + least : least + below(units + 1 - least);
    std::string text;
    for (uint64_t unit = 0; unit < (is_terminated ? letters + 1 : units); ++unit) {
        // After the terminator of a text array comes rubbish.
        const uint64_t letter = unit == letters ? 0 : 1 + below(127);
        if (unit < letters) text += static_cast<char>(letter);
        put_bits(letter, unit_bits, is_big ? ByteOrder::big : ByteOrder::little);
    }
    return text;
}

Json RandomTrace::put(const FieldClass& field, const std::string& name) {
    align(boundary_of(field));
    const uint64_t controlling =
        field.location.path.empty() ? field.length : values_.at(field.location.path[0]);
    Json value;
    switch (field.kind) {
        case Kind::real: return put_real(field);
        case Kind::string: return put_text(field, controlling);
        case Kind::blob: {
            std::string digits;
            for (uint64_t count = 0; count < controlling; ++count) {
                const uint64_t byte = below(256);
                put_bits(byte, 8, order_);
                digits += {"0123456789abcdef"[byte / 16], "0123456789abcdef"[byte % 16]};
            }
            return digits;
        }
        case Kind::structure:
            for (const Member& member : field.members) value[member.name] = put(member.type, member.name);
            return value;
        case Kind::array:
            value = Json::array();
            for (uint64_t count = 0; count < controlling; ++count) value.push_back(put(field.element()));
            return value;
        case Kind::variant:
        case Kind::optional:
            for (const Member& option : field.members) {
                const Range& range = option.selected_by[0];
                if (controlling >= range.lower && controlling <= range.upper) return put(option.type);
            }
            return nullptr;
        default: return put_integer(field, name);
    }
}

void RandomTrace::put_event() {
    const StreamClass& stream_class = type.streams[0];
    const EventClass& event = stream_class.events[below(stream_class.events.size())];
    const uint64_t step = below(uint64_t{1} << below(32));
    time_ += step;
    align(8);
    if (event.id < extended_mark && step >> short_time_bits == 0) {
        put_bits(event.id, 5, order_);
        put_bits(time_, short_time_bits, order_);
    } else {
        put_bits(extended_mark, 5, order_);
        align(8);
        put_bits(event.id, 32, order_);
        put_bits(time_, 64, order_);
    }
    Json context = Json::object();
    if (stream_class.common_context) context.update(put(*stream_class.common_context));
    if (event.specific_context) context.update(put(*event.specific_context));
    events.push_back({{"time_ns", clock_offset * 1'000'000'000 + time_},
                      {"name", event.name},
                      {"context", context},
                      {"fields", put(*event.payload)}});
}

void RandomTrace::put_packet() {
    packet_.clear();
    position_ = 0;
    put_bits(packet_magic, 32, order_);
    put_bits(0, 8, order_);
    const uint64_t sizes_at = position_;
    put_bits(0, 64, order_);
    put_bits(time_, 64, order_);
    for (uint64_t count = 1 + below(8); count-- > 0;) put_event();
    const uint64_t content_bits = std::exchange(position_, sizes_at);
    packet_.append(below(8), '\0');
    put_bits(content_bits, 32, order_);
    put_bits(8 * packet_.size(), 32, order_);
    stream += packet_;
}

}  // namespace furrow::testing
