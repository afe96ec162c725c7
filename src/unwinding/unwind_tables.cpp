// Reads call frame information (DWARF 5, section 6.4) in the form that the Linux Standard Base gives it for
// .eh_frame, and keeps only what a FrameRule needs.
//
// No library does this here, since a helper must add none to the program: libunwind brings liblzma, and takes
// locks and kilobytes of stack; libgcc's unwinder cannot be told to stop at a bad address.

#include "unwinding/unwind_tables.hpp"

#include "unwinding/bytes.hpp"

namespace furrow::unwinding {
namespace {

// DWARF's numbers of the registers.
#if defined(__x86_64__)
constexpr uint64_t frame_pointer = 6;
constexpr uint64_t stack_pointer = 7;
#else
constexpr uint64_t frame_pointer = 29;
constexpr uint64_t stack_pointer = 31;
#endif

/// The object's bytes from `address` on.
Bytes bytes_at(std::span<const std::byte> image, uint64_t address) noexcept {
    const auto start = reinterpret_cast<uintptr_t>(image.data());
    return address - start < image.size() ? Bytes(address, start + image.size()) : Bytes(1, 0);
}

/// An address in a frame: a register or the canonical frame address (CFA), plus an offset.
struct [[gnu::packed]] Place {
    enum Base : uint8_t { unknown, at_stack_pointer, at_frame_pointer, at_cfa };

    Base base = unknown;
    int32_t offset = 0;

    static Base base_of(uint64_t number) noexcept {
        return number == stack_pointer   ? at_stack_pointer
               : number == frame_pointer ? at_frame_pointer
                                         : unknown;
    }
    static Place at(Base base, uint64_t offset) noexcept {
        const auto narrow = static_cast<int32_t>(offset);
        return static_cast<uint64_t>(narrow) == offset ? Place{base, narrow} : Place{};
    }
};

/// One row of DWARF's table.
struct Row {
    Place cfa;
    /// The CFA is the word at that place, not the place itself.
    bool is_cfa_loaded = false;
    /// The return address is undefined, which marks the function that starts a thread.
    bool is_outermost = false;
    Place return_address;
    Place saved_frame_pointer;
};

/// What a common information entry (CIE) says of the functions that refer to it.
struct Common {
    Bytes instructions{1, 0};
    uint32_t code_factor = 0;
    int32_t data_factor = 0;
    uint8_t return_register = 0;
    uint8_t pointer_encoding = 0;
    bool has_augmentation_data = false;
};

[[gnu::noinline]] void read_common(Bytes bytes, Common& common) noexcept {
    bytes = bytes.take(bytes.read<uint32_t>());
    if (bytes.read<uint32_t>() != 0) return;
    const auto version = bytes.read<uint8_t>();
    Bytes letters = bytes;
    while (bytes.read<char>() != '\0') continue;
    common.code_factor = static_cast<uint32_t>(bytes.read_unsigned());
    common.data_factor = static_cast<int32_t>(bytes.read_signed());
    common.return_register =
        version == 1 ? bytes.read<uint8_t>() : static_cast<uint8_t>(bytes.read_unsigned());
    char letter = letters.read<char>();
    common.has_augmentation_data = letter == 'z';
    if (!common.has_augmentation_data && letter != '\0') return;
    for (Bytes data = bytes.take(letter == 'z' ? bytes.read_unsigned() : 0); letter != '\0';) {
        letter = letters.read<char>();
        if (letter == 'R') common.pointer_encoding = data.read<uint8_t>();
        if (letter == 'P') data.read_pointer(data.read<uint8_t>());
        if (letter == 'L') data.take(1);
    }
    common.instructions = bytes;
}

/// Runs call frame instructions up to the row of one address.
class Interpreter {
public:
    /// `distance` is from the function's start to that address.
    Interpreter(const Common& common, uint64_t distance) noexcept : common_(common), distance_(distance) {}

    /// Returns false if the instructions make no sense.
    [[gnu::noinline]] bool run(Bytes bytes) noexcept {
        while (bytes.has_more() && !has_arrived_) step(bytes);
        return !bytes.has_failed();
    }
    void keep_as_initial() noexcept { initial_ = row_; }
    const Row& row() const noexcept { return row_; }

private:
    /// The DW_CFA_ values. The last three are the top bits of a byte whose rest is an operand.
    enum Operation : uint8_t {
        nop = 0x00,
        advance_loc1 = 0x02,
        advance_loc2 = 0x03,
        advance_loc4 = 0x04,
        offset_extended = 0x05,
        restore_extended = 0x06,
        undefined = 0x07,
        same_value = 0x08,
        in_register = 0x09,
        remember_state = 0x0A,
        restore_state = 0x0B,
        def_cfa = 0x0C,
        def_cfa_register = 0x0D,
        def_cfa_offset = 0x0E,
        def_cfa_expression = 0x0F,
        expression = 0x10,
        offset_extended_sf = 0x11,
        def_cfa_sf = 0x12,
        def_cfa_offset_sf = 0x13,
        val_offset = 0x14,
        val_offset_sf = 0x15,
        val_expression = 0x16,
        negate_ra_state = 0x2D,
        args_size = 0x2E,
        advance_loc = 0x40,
        offset = 0x80,
        restore = 0xC0
    };

    void step(Bytes& bytes) noexcept {
        const auto byte = bytes.read<uint8_t>();
        const uint8_t small_operand = byte & 0x3FU;
        switch (byte < advance_loc ? byte : byte & 0xC0U) {
            case nop:
            case negate_ra_state: return;
            case args_size: bytes.read_unsigned(); return;
            case advance_loc: return advance(small_operand);
            case advance_loc1: return advance(bytes.read<uint8_t>());
            case advance_loc2: return advance(bytes.read<uint16_t>());
            case advance_loc4: return advance(bytes.read<uint32_t>());
            case offset: return set(small_operand, Place::at(Place::at_cfa, scaled(bytes.read_unsigned())));
            case restore: return set(small_operand, place_in(initial_, small_operand));
            case remember_state:
                if (depth_ == std::size(remembered_)) return bytes.fail();
                remembered_[depth_++] = row_;
                return;
            case restore_state:
                if (depth_ == 0) return bytes.fail();
                row_ = remembered_[--depth_];
                return;
            case def_cfa_offset: return set_cfa(row_.cfa.base, bytes.read_unsigned());
            case def_cfa_offset_sf: return set_cfa(row_.cfa.base, scaled(bytes.read_signed()));
            case def_cfa_expression: {
                Bytes operations = bytes.take(bytes.read_unsigned());
                row_.cfa = read_register_and_offset(operations);
                constexpr uint8_t load = 0x06;  // DW_OP_deref
                row_.is_cfa_loaded = operations.has_more();
                if (row_.is_cfa_loaded && (operations.read<uint8_t>() != load || operations.has_more()))
                    row_.cfa = {};
                return;
            }
            default: return step_with_register(byte, bytes.read_unsigned(), bytes);
        }
    }

    void step_with_register(uint8_t operation, uint64_t number, Bytes& bytes) noexcept {
        switch (operation) {
            case def_cfa: return set_cfa(Place::base_of(number), bytes.read_unsigned());
            case def_cfa_sf: return set_cfa(Place::base_of(number), scaled(bytes.read_signed()));
            case def_cfa_register:
                return set_cfa(Place::base_of(number), static_cast<uint64_t>(row_.cfa.offset));
            case offset_extended: return set(number, Place::at(Place::at_cfa, scaled(bytes.read_unsigned())));
            case offset_extended_sf:
                return set(number, Place::at(Place::at_cfa, scaled(bytes.read_signed())));
            case restore_extended: return set(number, place_in(initial_, number));
            case expression: {
                Bytes operations = bytes.take(bytes.read_unsigned());
                const Place place = read_register_and_offset(operations);
                return set(number, operations.has_more() ? Place{} : place);
            }
            case val_expression: bytes.take(bytes.read_unsigned()); return set(number, {});
            case in_register:
            case val_offset:
            case val_offset_sf: bytes.read_signed(); return set(number, {});
            case undefined:
                row_.is_outermost = row_.is_outermost || number == common_.return_register;
                [[fallthrough]];
            case same_value: return set(number, {});
            default: return bytes.fail();
        }
    }

    static Place read_register_and_offset(Bytes& operations) noexcept {
        constexpr uint64_t first_register = 0x70;  // DW_OP_breg0
        const Place::Base base = Place::base_of(operations.read<uint8_t>() - first_register);
        const Place place = Place::at(base, static_cast<uint64_t>(operations.read_signed()));
        return operations.has_failed() ? Place{} : place;
    }

    template <typename Number>
    uint64_t scaled(Number number) const noexcept {
        return static_cast<uint64_t>(number) * static_cast<uint64_t>(common_.data_factor);
    }
    void advance(uint64_t units) noexcept {
        has_arrived_ = units * common_.code_factor > distance_;
        distance_ -= units * common_.code_factor;
    }
    void set_cfa(Place::Base base, uint64_t amount) noexcept {
        row_.cfa = Place::at(base, amount);
        row_.is_cfa_loaded = false;
    }
    Place place_in(const Row& row, uint64_t number) const noexcept {
        return number == common_.return_register ? row.return_address : row.saved_frame_pointer;
    }
    void set(uint64_t number, Place place) noexcept {
        if (number == common_.return_register) row_.return_address = place;
        if (number == frame_pointer) row_.saved_frame_pointer = place;
    }

    const Common& common_;
    uint64_t distance_;
    bool has_arrived_ = false;
    uint8_t depth_ = 0;
    Row row_;
    Row initial_;
    /// Compilers remember one at a time.
    Row remembered_[3];
};

constexpr FrameRule unknown_rule(FrameRule::unknown, false, 0, 0, std::nullopt);

FrameRule rule_of(const Row& row) noexcept {
    // As FrameRule has it: the origin is the place that gives the CFA.
    const auto from_origin = [&](Place place) -> std::optional<int64_t> {
        if (place.base == row.cfa.base) return int64_t{place.offset} - row.cfa.offset;
        return place.base == Place::at_cfa && !row.is_cfa_loaded ? std::optional(int64_t{place.offset})
                                                                 : std::nullopt;
    };
    const FrameRule::Kind kind = !row.is_cfa_loaded                         ? FrameRule::direct
                                 : row.return_address.base == Place::at_cfa ? FrameRule::realigned
                                                                            : FrameRule::signal;
    const std::optional<int64_t> return_offset =
        kind == FrameRule::realigned ? int64_t{row.return_address.offset} : from_origin(row.return_address);
    if (row.is_outermost) return {};
    if (row.cfa.base == Place::at_stack_pointer && row.return_address.base == Place::unknown)
        return {FrameRule::unsaved, false, row.cfa.offset, 0, std::nullopt};
    if (row.cfa.base == Place::unknown || !return_offset) return unknown_rule;
    const std::optional<int64_t> frame_offset = from_origin(row.saved_frame_pointer);
    const FrameRule rule(kind, row.cfa.base == Place::at_frame_pointer, row.cfa.offset, *return_offset,
                         frame_offset);
    const bool fits = rule.origin_offset() == row.cfa.offset && rule.return_offset() == *return_offset &&
                      rule.frame_offset() == frame_offset.value_or(0);
    return fits ? rule : unknown_rule;
}

/// The address of the frame description entry (FDE) of the last function that starts at or before the
/// instruction; 0 if there is none. The index must have the form that all linkers write.
[[gnu::noinline]] uint64_t search_index(Bytes bytes, uint64_t instruction) noexcept {
    struct Entry {
        int32_t function, description;
    };
    const uint64_t index = bytes.position();
    const auto version = bytes.read<uint8_t>();
    const auto frames_encoding = bytes.read<uint8_t>();
    if (version != 1 || bytes.read<uint8_t>() != unsigned_32 ||
        bytes.read<uint8_t>() != table_of_32_bit_offsets)
        return 0;
    bytes.read_pointer(frames_encoding);
    uint64_t found = 0;
    for (uint64_t low = 0, high = bytes.read<uint32_t>(); low < high;) {
        const uint64_t middle = (low + high) / 2;
        Bytes rest = bytes;
        rest.take(middle * sizeof(Entry));
        const auto entry = rest.read<Entry>();
        if (!rest.has_failed() && index + static_cast<uint64_t>(entry.function) <= instruction) {
            found = index + static_cast<uint64_t>(entry.description);
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return found;
}

}  // namespace

std::optional<FrameRule> read_rule(std::span<const std::byte> image, uint64_t index,
                                   uint64_t instruction) noexcept {
    Bytes bytes = bytes_at(image, search_index(bytes_at(image, index), instruction));
    bytes = bytes.take(bytes.read<uint32_t>());
    Common common;
    const uint64_t link = bytes.position();
    read_common(bytes_at(image, link - bytes.read<uint32_t>()), common);
    const uint64_t distance = instruction - bytes.read_pointer(common.pointer_encoding);
    if (distance >= bytes.read_pointer(common.pointer_encoding & format_bits)) return std::nullopt;
    if (common.has_augmentation_data) bytes.take(bytes.read_unsigned());

    Interpreter interpreter(common, distance);
    if (!interpreter.run(common.instructions)) return unknown_rule;
    interpreter.keep_as_initial();
    return interpreter.run(bytes) ? rule_of(interpreter.row()) : unknown_rule;
}

}  // namespace furrow::unwinding
