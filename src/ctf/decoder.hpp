#pragma once

#include <string>
#include <vector>

#include "ctf/field.hpp"

namespace furrow::ctf {

/// `clock` once a field has given its low bits. Smaller bits than before mean that they wrapped around.
inline uint64_t advance_clock(uint64_t clock, uint64_t low_bits, uint64_t mask) {
    return clock + ((low_bits - clock) & mask);
}

/// Runs routines over bytes in memory. Positions are bits from the packet's start. Damage is usual here and
/// must be cheap, so it is returned, not thrown.
class Decoder {
public:
    enum class Outcome : uint8_t {
        done,
        /// The record goes beyond `limit`, at least as far as `position` now says.
        short_of_data,
        /// See cause().
        invalid,
    };

    /// As for Field. The bytes from `position` to `limit` must be in memory, with ByteBuffer::slack after
    /// them.
    uintptr_t origin = 0;
    uint64_t position = 0;
    uint64_t limit = 0;
    /// In cycles.
    uint64_t clock = 0;
    /// The roles whose fields have been met, as bits; their values are in `registers`.
    uint64_t roles_seen = 0;
    std::vector<uint64_t> registers;

    /// Leaves the record's frame at the start of `cells`.
    Outcome decode(const Routine& routine, std::vector<uint64_t>& cells) {
        if (cells.size() < routine.frame_size) [[unlikely]]
            cells.resize(routine.frame_size);
        cells_ = &cells;
        cells_used_ = routine.frame_size;
        empty_elements_ = 0;
        return execute(routine, routine.operations.data(), 0);
    }

    const std::string& cause() const { return cause_; }

private:
    Outcome execute(const Routine& routine, const Operation* operation, size_t frame_start);
    // These work on `position`, which execute() otherwise keeps in a local variable.
    Outcome pass_sequence(const Operation& operation, uint64_t* frame);
    Outcome pass_wide_string(const Operation& operation, uint64_t* frame);
    Outcome decode_variable(const Operation& operation, uint64_t* frame);
    Outcome repeat(const Routine& routine, const Operation& operation, size_t frame_start);
    Outcome check_order(const Operation& operation, const uint64_t* frame);

    uint64_t length_of(const Operation& operation) const;
    const char* address(uint64_t bit) const { return reinterpret_cast<const char*>(origin + bit / 8); }
    Outcome fall_short(uint64_t needed);
    Outcome refuse(const Node& node, const std::string& fault);

    std::vector<uint64_t>* cells_ = nullptr;
    size_t cells_used_ = 0;
    uint64_t empty_elements_ = 0;
    /// Where the latest bit field ended, and its byte order.
    uint64_t order_position_ = 0;
    ByteOrder order_ = ByteOrder::little;
    /// The bits of the latest variable-length integer.
    uint64_t variable_mask_ = 0;
    std::string cause_;
};

}  // namespace furrow::ctf
