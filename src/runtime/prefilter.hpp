#pragma once

#include <furrow/detail/serialize.h>

#include "runtime/filter.hpp"

namespace furrow::runtime {

/// The first few tests of a Prefilter's integers, without a branch: their outcomes together select a bit.
struct CoarsePrefilter {
    static constexpr unsigned test_count = 3;

    [[gnu::always_inline]] bool rejects(const furrow_value* values) const noexcept {
        const auto* bytes = reinterpret_cast<const char*>(values);
        unsigned outcomes = 0;
#pragma GCC unroll 3
        for (unsigned number = 0; number < test_count; ++number) {
            const auto bits = shm::load<uint64_t>(bytes + offsets[number]);
            outcomes = 2 * outcomes + (widths[number] < bits - lows[number] ? 1 : 0);
        }
        return (rejected >> outcomes & 1U) != 0;
    }

    uint64_t lows[test_count]{};
    uint64_t widths[test_count]{};
    /// Byte offsets of the integers among the values. An unused test reads the first value.
    uint32_t offsets[test_count]{};
    uint32_t rejected = 0;
};

/// A quick first look at an event, for all of its filters together. It knows integers that are compared with
/// constants and the first bytes of strings. Whatever it cannot decide it lets through, to the filters.
class Prefilter {
public:
    /// Call it for each filter of the event. Returns false if the prefilter cannot stand in for that filter.
    bool add(const Filter& filter) noexcept;

    CoarsePrefilter coarse() const noexcept;

    /// Needs at least one filter.
    [[gnu::always_inline]] bool rejects(const furrow_value* values) const noexcept {
        for (const Test* test = tests_;;) {
            const furrow_value& value = values[test->field];
            unsigned next = test->outside;
            if (test->is_text ? may_start_with(value, test->low) : value.bits - test->low <= test->width) {
                // Keeps this a branch, so that the processor can start on the next test before this one ends.
                asm volatile("");
                next = test->inside;
            }
            if (next >= count_) return next == count_;
            test = &tests_[next];
        }
    }

private:
    /// A successor is the number of a test. That after the last test means that all filters reject.
    static constexpr uint8_t undecided = UINT8_MAX;
    static constexpr size_t max_tests = 16;

    struct Test {
        /// An integer is inside if it is from `low` to `low + width`, modulo 2^64. For a string, `low` holds
        /// the bytes of a prefix, the first one lowest.
        uint64_t low = 0;
        uint64_t width = UINT64_MAX;
        uint32_t field = 0;
        bool is_text = false;
        uint8_t inside = undecided;
        uint8_t outside = undecided;
    };

    [[gnu::always_inline]] static bool may_start_with(const furrow_value& string, uint64_t prefix) noexcept {
        if (string.count != FURROW_UNMEASURED) return true;
        // No byte of a prefix is null, so this stops at the string's end.
        for (const char* at = furrow_address(string); prefix != 0; ++at, prefix >>= 8U) {
            if (static_cast<uint8_t>(*at) != static_cast<uint8_t>(prefix)) return false;
        }
        return true;
    }

    Test translate(const Filter& filter, unsigned number) const noexcept;

    uint8_t count_ = 0;
    Test tests_[max_tests];
};

}  // namespace furrow::runtime
