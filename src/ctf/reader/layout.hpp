#pragma once

#include <deque>
#include <map>
#include <memory>
#include <vector>

#include "ctf/trace_class.hpp"

// The metadata in compiled form. A Routine walks over a record once and notes in a frame of cells where its
// parts start; a Node then says how to find one field from those cells. Fields that nobody asks for are never
// read.
namespace furrow::ctf {

struct Node {
    enum class Storage : uint8_t {
        /// At `offset` bits from the position in cell `slot`; a structure has no place of its own.
        placed,
        /// Cell `slot` holds the position, and the next one the length.
        measured,
        /// Cell `slot` holds the value of a variable-length integer, or the number of the chosen option.
        resolved,
        /// An array whose elements have a frame each: cell `slot` holds the distance to the first, in
        /// cells, and the next one their number.
        framed,
    };
    /// In place of an option's number: an optional field that is not there.
    static constexpr uint64_t no_option = UINT64_MAX;

    const FieldClass* type = nullptr;
    std::string_view name;
    Kind kind = Kind::structure;
    Storage storage = Storage::placed;
    /// A little-endian number that one load of 64 bits covers.
    bool is_plain = false;
    /// 64 less the number's size.
    uint8_t spare_bits = 0;
    /// It serves only the decoder, as a packet's size does, and Babeltrace does not show it.
    bool is_internal = false;
    uint32_t slot = 0;
    uint64_t offset = 0;
    /// From one element of an array to the next: bits, or cells if it is framed.
    uint64_t stride = 0;
    /// In the order of the type's members.
    std::vector<Node> children;
};

struct Operation {
    enum class Code : uint8_t {
        end,
        run,          ///< Align, then pass `size` bits of fixed-size fields.
        string,       ///< Pass a UTF-8 string and its terminator.
        wide_string,  ///< The same, with units of `size` bits.
        sequence,     ///< Pass elements of `size` bits each, `operand` bits apart.
        repeat,       ///< Run what follows for each element, of `size` bits or more; then go to `next`.
        variable,     ///< Decode a variable-length integer.
        select,       ///< Go to the option that register `source` chooses: `size` choices from `operand` on.
        jump,         ///< Go to `next`.
        store,        ///< Read the node into register `source`, and note the roles in `operand`.
        clock,        ///< Read the node into the low bits of the clock.
        check_order,  ///< Refuse a byte that two byte orders share.
    };

    Code code = Code::end;
    uint32_t slot = 0;
    /// The register that holds a dynamic length or a selector.
    uint32_t source = 0;
    uint32_t next = 0;
    /// The alignment, less one.
    uint64_t mask = 0;
    uint64_t size = 0;
    uint64_t operand = 0;
    const Node* node = nullptr;
};

struct Choice {
    Range range;
    uint32_t option;
    uint32_t target;
};

/// A run of a plain routine, which may be empty, and the string after it.
struct Leg {
    static constexpr uint32_t no_string = UINT32_MAX;

    /// As in Operation.
    uint64_t mask = 0;
    uint64_t size = 0;
    uint32_t run_slot = 0;
    uint32_t string_slot = no_string;
    bool is_last = false;
};

struct Routine {
    std::vector<Operation> operations;
    std::vector<Choice> choices;
    uint32_t frame_size = 0;
    /// The same work, if the routine is plain: it has only runs, and strings that are aligned on a byte.
    std::vector<Leg> legs;
};

/// Turns a clock's cycles into nanoseconds from its origin, rounding as Babeltrace does.
class Clock {
public:
    Clock(const ClockClass& type, int64_t shift);

    /// Saturates.
    int64_t nanoseconds(uint64_t cycles) const {
        int64_t time = 0;
        return __builtin_add_overflow(zero_, frequency_ == per_second ? cycles : scale(cycles), &time)
                   ? INT64_MAX
                   : time;
    }

private:
    static constexpr uint64_t per_second = 1'000'000'000;
    uint64_t scale(uint64_t cycles) const;

    uint64_t frequency_;
    int64_t zero_ = 0;
};

struct StreamLayout;

struct EventLayout {
    const EventClass* type = nullptr;
    const StreamLayout* stream = nullptr;
    /// Small, unique among the open traces, and kept when the metadata grows: an index for tables.
    size_t number = 0;
    /// Differs between any two layouts, so that a table can tell when its entry is out of date.
    uint64_t serial = 0;
    /// Covers the three scopes, whose nodes have no type where the scope is missing.
    Routine routine;
    Node common_context;
    Node specific_context;
    Node payload;
};

/// LTTng's usual event header: an id and the clock's low bits in the first little-endian word.
struct CompactHeader {
    /// Larger ids announce another form. Zero if the stream has no such header.
    uint64_t id_count = 0;
    uint64_t id_mask = 0;
    uint64_t timestamp_mask = 0;
    unsigned timestamp_shift = 0;
    unsigned bits = 0;
};

struct StreamLayout {
    const StreamClass* type = nullptr;
    std::optional<Clock> clock;
    /// Whether each packet states its time in full. If not, it must be decoded after the one before.
    bool packets_stand_alone = true;
    /// Of the counters in the packet's context, which wrap around.
    uint64_t discarded_mask = UINT64_MAX;
    uint64_t sequence_mask = UINT64_MAX;
    uint64_t end_timestamp_mask = UINT64_MAX;

    Routine context_routine;
    Node packet_context;
    Routine header_routine;
    Node event_header;
    CompactHeader compact_header;
    std::deque<EventLayout> events;

    const EventLayout* find_event(uint64_t id) const {
        if (id < by_small_id.size()) [[likely]]
            return by_small_id[id];
        const auto found = by_large_id.find(id);
        return found == by_large_id.end() ? nullptr : found->second;
    }
    std::vector<const EventLayout*> by_small_id;
    std::map<uint64_t, const EventLayout*> by_large_id;
};

/// It holds pointers into itself, so it is neither copied nor moved.
struct TraceLayout {
    TraceClass type;
    Routine header_routine;
    Node packet_header;
    std::map<uint64_t, StreamLayout> streams;
    /// The first registers are those of the roles.
    size_t register_count = role_count;
    /// The first bytes of every packet; empty if the header has no magic number.
    std::string magic;
};

/// `trace` must come from parse_metadata(). `shift` is added to every time, in nanoseconds.
std::unique_ptr<TraceLayout> compile_layout(TraceClass trace, int64_t shift = 0);

/// A value per event class, made on first use. Each thread needs its own table.
template <typename Value>
class PerClass {
public:
    template <typename Make>
    Value& get(const EventLayout& layout, Make&& make) {
        if (layout.number >= entries_.size() || entries_[layout.number].serial != layout.serial)
            [[unlikely]] {
            if (layout.number >= entries_.size()) entries_.resize(layout.number + 1);
            entries_[layout.number] = {layout.serial, make()};
        }
        return entries_[layout.number].value;
    }

private:
    struct Entry {
        uint64_t serial = 0;
        Value value{};
    };
    std::vector<Entry> entries_;
};

}  // namespace furrow::ctf
