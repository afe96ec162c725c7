#pragma once

#include <bit>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

// The types of fields, for CTF 1.8 and CTF 2 alike. Names are those that users see: TSDL's leading
// underscore is added on writing and removed on reading.
namespace furrow::ctf {

enum class Kind : uint8_t {
    integer,
    boolean,
    bit_array,
    real,
    string,
    blob,
    structure,
    array,
    variant,
    optional
};

enum class ByteOrder : uint8_t { little, big };
constexpr ByteOrder native_byte_order =
    std::endian::native == std::endian::little ? ByteOrder::little : ByteOrder::big;

enum class Encoding : uint8_t { utf8, utf16le, utf16be, utf32le, utf32be };
constexpr size_t unit_bytes(Encoding encoding) {
    return encoding == Encoding::utf8 ? 1 : encoding <= Encoding::utf16be ? 2 : 4;
}

/// How the length of a string, blob or array is known.
enum class Extent : uint8_t { terminated, fixed, dynamic };

/// The root structures of a packet and of an event, in the order in which they are stored.
enum class Scope : uint8_t {
    packet_header,
    packet_context,
    event_header,
    common_context,
    specific_context,
    payload
};
constexpr size_t scope_count = 6;

/// What a field means to the decoder. TSDL has no roles: there the field must also bear the name given here.
enum class Role : uint8_t {
    magic,             ///< magic
    trace_uuid,        ///< uuid
    stream_class_id,   ///< stream_id
    stream_id,         ///< stream_instance_id
    packet_size,       ///< packet_size
    content_size,      ///< content_size
    timestamp,         ///< timestamp_begin in a packet's context, timestamp in an event's header
    end_timestamp,     ///< timestamp_end
    discarded_events,  ///< events_discarded
    sequence_number,   ///< packet_seq_num
    event_class_id,    ///< id
};
constexpr size_t role_count = 11;
constexpr uint16_t bit_of(Role role) { return static_cast<uint16_t>(1U << static_cast<unsigned>(role)); }

/// Both ends are included. For a signed field they are two's complement bit patterns.
struct Range {
    uint64_t lower = 0;
    uint64_t upper = 0;

    bool contains(uint64_t value) const { return value - lower <= upper - lower; }
    bool operator==(const Range&) const = default;
};

/// A label of an enumeration, or a flag of a bit array, whose ranges then are bit numbers.
struct Mapping {
    std::string label;
    std::vector<Range> ranges;
};

/// Where a length or a selector is found. Without an origin, the path starts at the structure that holds
/// the dependent field, or `levels_up` structures further out.
struct FieldLocation {
    std::optional<Scope> origin;
    size_t levels_up = 0;
    std::vector<std::string> path;
};

struct Member;

struct FieldClass {
    Kind kind = Kind::structure;
    /// In bits. For a compound field it is a minimum: see alignment_of().
    uint32_t alignment = 1;

    /// The size of a number. An integer of 0 bits has a variable length (LEB128).
    uint8_t bits = 0;
    ByteOrder byte_order = native_byte_order;
    bool reversed_bits = false;
    bool is_signed = false;
    uint8_t base = 10;
    uint16_t roles = 0;
    std::vector<Mapping> mappings;

    Encoding encoding = Encoding::utf8;
    Extent extent = Extent::terminated;
    /// Of a fixed extent: bytes of a string or blob, elements of an array.
    uint64_t length = 0;
    /// The length of a dynamic extent, or the selector of a variant or an optional.
    FieldLocation location;

    /// A structure's members, a variant's options, or the one element of an array or an optional.
    std::vector<Member> members;

    bool has_role(Role role) const { return (roles & bit_of(role)) != 0; }
    const FieldClass& element() const;

    // Changed copies, for building a class in one expression.
    FieldClass with_role(Role role) const;
    FieldClass with_byte_order(ByteOrder order) const;
    FieldClass with_alignment(uint32_t boundary_bits) const;
    /// Makes an enumeration of an integer.
    FieldClass with_mappings(std::vector<Mapping> labels) const;
};

struct Member {
    std::string name;
    FieldClass type;
    /// The selector's values that choose this option. An optional with a boolean selector has none.
    std::vector<Range> selected_by = {};
};

inline const FieldClass& FieldClass::element() const { return members.front().type; }

/// The boundary, in bits, on which a field of this class starts.
uint32_t alignment_of(const FieldClass& type);

// Numbers are in native byte order, and aligned on a byte if their size is whole bytes, else on a bit.
// A `length_field` or `selector_field` is the name of an earlier member of the same structure.
FieldClass integer(unsigned bits, bool is_signed);
inline FieldClass unsigned_integer(unsigned bits) { return integer(bits, false); }
inline FieldClass signed_integer(unsigned bits) { return integer(bits, true); }
FieldClass real(unsigned bits);
/// Ends with a zero byte.
FieldClass string();
FieldClass text_array(uint64_t bytes);
FieldClass text_sequence(std::string length_field);
/// The packet header's `uuid`.
FieldClass trace_uuid();
FieldClass array(FieldClass element, uint64_t length);
FieldClass sequence(FieldClass element, std::string length_field);
FieldClass structure(std::vector<Member> members);
/// Each option is chosen by the label of `selector` that is its name, with or without a leading underscore.
FieldClass variant(std::string selector_field, const FieldClass& selector, std::vector<Member> options);

}  // namespace furrow::ctf
