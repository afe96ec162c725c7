#pragma once

#include <string>
#include <vector>

#include "ctf/reader/field.hpp"
#include "os/vectors.hpp"

namespace furrow::ctf {

/// `clock` once a field has given its low bits. Smaller bits than before mean that they wrapped around.
inline uint64_t advance_clock(uint64_t clock, uint64_t low_bits, uint64_t mask) {
    return clock + ((low_bits - clock) & mask);
}

/// The number of bytes before the first zero; `size` or more if there is none among those.
[[gnu::always_inline]] inline size_t string_length(const char* bytes, size_t size) {
    // Most strings are short enough to end before a call of memchr() would have paid for itself.
    const uint32_t first = os::marks_of(os::load_16(bytes) == 0, os::load_16(bytes + 16) == 0);
    if (first != 0) [[likely]]
        return static_cast<unsigned>(__builtin_ctz(first));
    const void* end = std::memchr(bytes, 0, size);
    return end == nullptr ? size : static_cast<size_t>(static_cast<const char*>(end) - bytes);
}

/// Runs the legs of a plain routine from the position `at`, as Decoder would. Returns the position
/// after the record; if that is beyond `limit`, it tells nothing more.
[[gnu::always_inline]] inline uint64_t pass_plain_record(const Leg* leg, uint64_t* frame, uintptr_t origin,
                                                         uint64_t at, uint64_t limit) {
    for (;; ++leg) {
        at = (at + leg->mask) & ~leg->mask;
        frame[leg->run_slot] = at;
        at += leg->size;
        if (leg->string_slot != Leg::no_string) {
            if (at >= limit) [[unlikely]]
                return at + 8;
            const size_t length =
                string_length(reinterpret_cast<const char*>(origin + at / 8), (limit - at) / 8);
            uint64_t* const cells = frame + leg->string_slot;
            cells[0] = at;
            // If the string is as long as the last one, the processor can go on before it has been measured.
            uint64_t known = cells[1];
            uint64_t compared = known;
            asm("" : "+r"(compared));
            if (compared != length) {
                asm volatile("");
                known = cells[1] = length;
            }
            at += 8 * known + 8;
        }
        if (leg->is_last) return at;
    }
}

/// Runs routines over bytes in memory. Positions are bits from the packet's start. Recovery tries many bad
/// positions, so damage is returned, not thrown.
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

    /// Of the latest record.
    size_t cells_used() const { return cells_used_; }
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
