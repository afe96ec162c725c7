#pragma once

#include <furrow/detail/serialize.h>

#include "runtime/filter.hpp"
#include "runtime/inline_prefilter.hpp"

namespace furrow::runtime {

/// A quick first look at an event, for all of its filters together. It knows integers that are compared with
/// constants and the first bytes of strings. Whatever it cannot decide it lets through, to the filters.
class Prefilter {
public:
    /// Call it for each filter of the event. Returns false if the prefilter cannot stand in for that filter.
    bool add(const Filter& filter) noexcept;

    std::span<const PrefilterTest> tests() const noexcept { return {tests_, count_}; }

    /// Needs at least one filter.
    [[gnu::always_inline]] bool rejects(const furrow_value* values) const noexcept {
        for (const Test* test = tests_;;) {
            const furrow_value& value = values[test->field];
            unsigned next = test->outside;
            if (test->is_text ? furrow_starts_with(value, test->low) != 0
                              : value.bits - test->low <= test->width) {
                // Keeps this a branch, so that the processor can start on the next test before this one ends.
                asm volatile("");
                next = test->inside;
            }
            if (next >= count_) return next == count_;
            test = &tests_[next];
        }
    }

private:
    static constexpr uint8_t undecided = PrefilterTest::undecided;
    using Test = PrefilterTest;

    Test translate(const Filter& filter, unsigned number) const noexcept;

    uint8_t count_ = 0;
    Test tests_[PrefilterTest::max_count];
};

}  // namespace furrow::runtime
