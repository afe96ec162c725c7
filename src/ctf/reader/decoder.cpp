#include "ctf/reader/decoder.hpp"

#include "ctf/limits.hpp"
#include "text/printable.hpp"

namespace furrow::ctf {
namespace {

using Code = Operation::Code;
using Outcome = Decoder::Outcome;

constexpr uint64_t beyond_any_file = uint64_t{1} << 62;

uint64_t aligned(uint64_t position, const Operation& operation) {
    return (position + operation.mask) & ~operation.mask;
}

uint64_t product(uint64_t count, uint64_t bits) {
    uint64_t total = 0;
    return __builtin_mul_overflow(count, bits, &total) || total > beyond_any_file ? beyond_any_file : total;
}

}  // namespace

Outcome Decoder::execute(const Routine& routine, const Operation* operation, size_t frame_start) {
    uint64_t* frame = cells_->data() + frame_start;
    uint64_t at = position;
    for (;; ++operation) {
        // Nearly every operation is one of these three, and tests predict better than a jump table.
        if (operation->code == Code::run) {
            at = aligned(at, *operation);
            frame[operation->slot] = at;
            at += operation->size;
            if (at > limit) [[unlikely]]
                return fall_short(at);
            ++operation;
        }
        if (operation->code == Code::string) {
            at = aligned(at, *operation);
            if (at >= limit) [[unlikely]]
                return fall_short(at + 8);
            const size_t length = string_length(address(at), (limit - at) / 8);
            frame[operation->slot] = at;
            frame[operation->slot + 1] = length;
            at += 8 * length + 8;
            if (at > limit) [[unlikely]]
                return fall_short(limit + 1);
            ++operation;
        }
        position = at;
        if (operation->code == Code::end) return Outcome::done;

        Outcome outcome = Outcome::done;
        switch (operation->code) {
            case Code::store:
                registers[operation->source] = Field(operation->node, frame, origin).integer();
                roles_seen |= operation->operand;
                break;
            case Code::clock: {
                const Node& node = *operation->node;
                const uint64_t mask =
                    node.storage == Node::Storage::resolved ? variable_mask_ : UINT64_MAX >> node.spare_bits;
                clock = advance_clock(clock, Field(&node, frame, origin).bits(), mask);
                roles_seen |= operation->operand;
                break;
            }
            case Code::select: {
                const uint64_t selector = registers[operation->source];
                const Choice* choice = routine.choices.data() + operation->operand;
                const Choice* const last = choice + operation->size;
                while (choice != last && !choice->range.contains(selector)) ++choice;
                if (choice == last && operation->node->kind == Kind::variant) {
                    return refuse(*operation->node,
                                  "has no option for the selector " + std::to_string(int64_t(selector)));
                }
                frame[operation->slot] = choice == last ? Node::no_option : choice->option;
                operation = &routine.operations[(choice == last ? operation->next : choice->target) - 1];
                break;
            }
            case Code::repeat:
                outcome = repeat(routine, *operation, frame_start);
                frame = cells_->data() + frame_start;
                [[fallthrough]];
            case Code::jump: operation = &routine.operations[operation->next - 1]; break;
            case Code::sequence: outcome = pass_sequence(*operation, frame); break;
            case Code::wide_string: outcome = pass_wide_string(*operation, frame); break;
            case Code::variable: outcome = decode_variable(*operation, frame); break;
            case Code::check_order: outcome = check_order(*operation, frame); break;
            default: --operation; break;  // One of the three, for the next turn.
        }
        if (outcome != Outcome::done) return outcome;
        at = position;
    }
}

uint64_t Decoder::length_of(const Operation& operation) const {
    const FieldClass& type = *operation.node->type;
    return type.extent == Extent::fixed ? type.length : registers[operation.source];
}

Outcome Decoder::pass_sequence(const Operation& operation, uint64_t* frame) {
    const uint64_t count = length_of(operation);
    position = aligned(position, operation);
    frame[operation.slot] = position;
    frame[operation.slot + 1] = count;
    if (count > 0) position += product(count - 1, operation.operand) + operation.size;
    if (position > limit) return Outcome::short_of_data;
    const uint64_t unit = unit_bytes(operation.node->type->encoding);
    if ((count & (unit - 1)) == 0) return Outcome::done;
    // Part of a unit is harmless after the terminator.
    for (uint64_t at = frame[operation.slot]; at + 8 * unit <= position; at += 8 * unit) {
        if (io::load_little_endian(address(at)) << (64 - 8 * unit) == 0) return Outcome::done;
    }
    return refuse(*operation.node, "ends within a character");
}

Outcome Decoder::pass_wide_string(const Operation& operation, uint64_t* frame) {
    const uint64_t start = aligned(position, operation);
    for (position = start + operation.size; position <= limit; position += operation.size) {
        if (io::load_little_endian(address(position - operation.size)) << (64 - operation.size) != 0)
            continue;
        frame[operation.slot] = start;
        frame[operation.slot + 1] = (position - operation.size - start) / 8;
        return Outcome::done;
    }
    return Outcome::short_of_data;
}

Outcome Decoder::decode_variable(const Operation& operation, uint64_t* frame) {
    constexpr unsigned max_bits = 70;
    position = aligned(position, operation);
    __int128_t value = 0;
    unsigned bits = 0;
    for (bool goes_on = true; goes_on; bits += 7) {
        if (bits == max_bits) return refuse(*operation.node, "does not fit in 64 bits");
        if ((position += 8) > limit) return Outcome::short_of_data;
        const auto byte = static_cast<unsigned char>(*address(position - 8));
        value |= __int128_t{byte & 0x7FU} << bits;
        goes_on = byte >= 0x80;
    }
    const bool is_signed = operation.node->type->is_signed;
    if (is_signed && value >> (bits - 1) != 0) value -= __int128_t{1} << bits;
    if (is_signed ? value < INT64_MIN || value > INT64_MAX : value > UINT64_MAX)
        return refuse(*operation.node, "does not fit in 64 bits");
    frame[operation.slot] = static_cast<uint64_t>(value);
    variable_mask_ = bits >= 64 ? UINT64_MAX : (uint64_t{1} << bits) - 1;
    return Outcome::done;
}

Outcome Decoder::repeat(const Routine& routine, const Operation& operation, size_t frame_start) {
    const uint64_t count = length_of(operation);
    const uint64_t stride = operation.node->stride;
    position = aligned(position, operation);
    // The length is checked against the data before any memory is set aside for it.
    if (position + product(count, operation.size) > limit)
        return fall_short(position + product(count, operation.size));
    if (cells_used_ + product(count, stride) > limits::cells)
        return refuse(*operation.node, "has too many elements");
    const size_t first = cells_used_;
    cells_used_ += count * stride;
    (*cells_)[frame_start + operation.slot] = first - frame_start;
    (*cells_)[frame_start + operation.slot + 1] = count;
    for (uint64_t element = 0; element < count; ++element) {
        const size_t element_frame = first + element * stride;
        if (cells_->size() < element_frame + stride) cells_->resize(element_frame + stride);
        const uint64_t start = position;
        if (const Outcome outcome = execute(routine, &operation + 1, element_frame); outcome != Outcome::done)
            return outcome;
        if (position == start && ++empty_elements_ > limits::empty_elements)
            return refuse(*operation.node, "has too many empty elements");
    }
    return Outcome::done;
}

Outcome Decoder::check_order(const Operation& operation, const uint64_t* frame) {
    const FieldClass& type = *operation.node->type;
    const uint64_t start = Field(operation.node, frame, origin).position();
    if (start % 8 != 0 && order_position_ <= start && order_position_ > start - start % 8 &&
        type.byte_order != order_) {
        return refuse(*operation.node, "shares a byte with a field of the other byte order");
    }
    order_position_ = start + type.bits;
    order_ = type.byte_order;
    return Outcome::done;
}

Outcome Decoder::fall_short(uint64_t needed) {
    position = needed;
    return Outcome::short_of_data;
}

[[gnu::cold]] Outcome Decoder::refuse(const Node& node, const std::string& fault) {
    cause_ = (node.name.empty() ? "a field" : "the field " + text::in_quotes(node.name)) + " " + fault;
    return Outcome::invalid;
}

}  // namespace furrow::ctf
