#pragma once

#include <furrow/detail/prefilter.h>

#include <span>

namespace furrow::runtime {

/// One comparison of an event's filters.
struct PrefilterTest {
    static constexpr size_t max_count = 16;
    /// A successor is the number of a later test. That after the last test means that all filters reject.
    static constexpr uint8_t undecided = UINT8_MAX;

    /// As in furrow_range.
    uint64_t low = 0;
    uint64_t width = UINT64_MAX;
    uint32_t field = 0;
    bool is_text = false;
    uint8_t inside = undecided;
    uint8_t outside = undecided;
};

/// What a probe's own tests, with one range for each field, can tell of a list of tests.
class InlinePrefilter {
public:
    constexpr InlinePrefilter() = default;
    explicit InlinePrefilter(std::span<const PrefilterTest> tests) noexcept;

    bool rejects_any() const noexcept { return rejected_ != 0; }

    std::span<const uint32_t> fields() const noexcept { return {fields_, count_}; }

    /// Makes probes let every event through. `target` may be in use, but has no other writer.
    static void withdraw(furrow_prefilter& target) noexcept;
    /// After withdraw(). `target` has a range for each field that the tests name.
    void publish(furrow_prefilter& target, bool has_unfiltered_channel) const noexcept;

private:
    class Derivation;

    /// The tested fields, in rising order.
    size_t count_ = 0;
    uint32_t fields_[FURROW_PREFILTER_TESTS] = {};
    furrow_range ranges_[FURROW_PREFILTER_TESTS] = {};
    /// By their outcomes.
    uint16_t rejected_ = 0;
};

}  // namespace furrow::runtime
