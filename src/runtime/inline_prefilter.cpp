#include "runtime/inline_prefilter.hpp"

#include <algorithm>
#include <atomic>
#include <bit>

namespace furrow::runtime {

/// The tests of a field cut its values into classes that they cannot tell apart. Every combination of classes
/// is tried, which is at most 8^4 for 16 tests.
class InlinePrefilter::Derivation {
public:
    explicit Derivation(std::span<const PrefilterTest> tests) noexcept : tests_(tests) {
        for (const PrefilterTest& test : tests) add(test);
    }

    bool is_empty() const noexcept { return count_ == 0; }

    void fill(InlinePrefilter& result) noexcept {
        for_each_combination([this] {
            const bool is_rejected = !may_pass();
            for (Field& field : fields()) field.rejections[field.current] += is_rejected ? 1 : 0;
        });
        for (const Field& field : fields()) {
            result.fields_[result.count_] = field.number;
            result.ranges_[result.count_++] =
                field.is_text ? furrow_range{field.starts[0], 0} : choose_range(field);
        }
        unsigned passing = 0;
        for_each_combination([&] {
            unsigned outcomes = 0;
            for (size_t index = 0; index < count_; ++index) {
                const Field& field = fields_[index];
                const furrow_range range = result.ranges_[index];
                const bool is_outside =
                    field.is_text ? field.current != 0 : field.value() - range.low > range.width;
                outcomes = 2 * outcomes + (is_outside ? 1 : 0);
            }
            if (may_pass()) passing |= 1U << outcomes;
        });
        result.rejected_ = static_cast<uint16_t>(~passing & ((1U << (1U << count_)) - 1));
    }

private:
    struct Field {
        uint32_t number = 0;
        bool is_text = false;
        /// The least value of each class, in rising order; the last class wraps around. A string has two
        /// classes: it starts with `starts[0]`, which all its tests' prefixes do, or it does not.
        uint64_t starts[2 * PrefilterTest::max_count] = {};
        uint16_t rejections[2 * PrefilterTest::max_count] = {};
        uint8_t class_count = 0;
        uint8_t current = 0;

        uint64_t value() const noexcept { return starts[current]; }
        void add_class(uint64_t start) noexcept {
            if (std::find(starts, starts + class_count, start) != starts + class_count) return;
            size_t place = class_count++;
            for (; place > 0 && starts[place - 1] > start; --place) starts[place] = starts[place - 1];
            starts[place] = start;
        }
    };

    std::span<Field> fields() noexcept { return {fields_, count_}; }

    Field* find(const PrefilterTest& test) noexcept {
        Field* found = std::find_if(fields_, fields_ + count_,
                                    [&](const Field& field) { return field.number == test.field; });
        return found == fields_ + count_ || test.inside == test.outside ? nullptr : found;
    }

    void add(const PrefilterTest& test) noexcept {
        if (test.inside == test.outside || test.field >= FURROW_PREFILTER_FIELDS) return;
        Field* field = find(test);
        if (field == nullptr) {
            if (count_ == FURROW_PREFILTER_TESTS) return;
            for (field = &fields_[count_++]; field != fields_ && field[-1].number > test.field; --field)
                *field = field[-1];
            *field = {.number = test.field, .is_text = test.is_text, .starts = {test.low}};
        }
        if (!test.is_text) {
            field->add_class(test.low);
            return field->add_class(test.low + test.width + 1);
        }
        field->class_count = 2;
        if (const uint64_t differences = field->starts[0] ^ test.low; differences != 0)
            field->starts[0] &= (uint64_t{1} << std::countr_zero(differences) / 8 * 8) - 1;
    }

    template <typename Visit>
    void for_each_combination(Visit visit) noexcept {
        for (size_t wrapped = 0; wrapped < count_;) {
            visit();
            for (wrapped = 0; wrapped < count_ && ++fields_[wrapped].current == fields_[wrapped].class_count;)
                fields_[wrapped++].current = 0;
        }
    }

    /// Whether some event of the current classes is not rejected.
    bool may_pass() noexcept {
        unsigned reached = 1;
        for (size_t number = 0; number < tests_.size(); ++number) {
            if ((reached >> number & 1U) == 0) continue;
            const PrefilterTest& test = tests_[number];
            const Field* field = find(test);
            const bool is_open = field == nullptr || (field->is_text && field->current == 0);
            const bool is_inside = !is_open && !field->is_text && field->value() - test.low <= test.width;
            for (const bool goes_inside : {true, false}) {
                const unsigned next = goes_inside ? test.inside : test.outside;
                if (!is_open && goes_inside != is_inside) continue;
                if (next > tests_.size()) return true;
                reached |= 1U << next;
            }
        }
        return false;
    }

    /// Leaves outside the most values among the classes that are rejected most often.
    static furrow_range choose_range(const Field& field) noexcept {
        const size_t count = field.class_count;
        const uint16_t most = *std::max_element(field.rejections, field.rejections + count);
        furrow_range best{0, UINT64_MAX};
        for (size_t first = 0; first < count; ++first) {
            size_t end = first;
            while (end < first + count - 1 && field.rejections[end % count] == most) ++end;
            const uint64_t low = field.starts[end % count];
            if (end != first && field.starts[first] - low - 1 < best.width)
                best = {low, field.starts[first] - low - 1};
        }
        return best;
    }

    std::span<const PrefilterTest> tests_;
    Field fields_[FURROW_PREFILTER_TESTS];
    size_t count_ = 0;
};

InlinePrefilter::InlinePrefilter(std::span<const PrefilterTest> tests) noexcept {
    Derivation derivation(tests);
    if (!derivation.is_empty()) derivation.fill(*this);
}

// Only the version is left. The fence keeps this store before those of the ranges, and pairs with the one in
// furrow_is_rejected(): a probe that has seen a new range sees that `control` has changed.
void InlinePrefilter::withdraw(furrow_prefilter& target) noexcept {
    constexpr uint64_t one_version = uint64_t{1} << FURROW_PREFILTER_VERSION;
    constexpr uint64_t versions = (uint64_t{1} << FURROW_PREFILTER_HAS_UNFILTERED) - one_version;
    __atomic_store_n(&target.control, (target.control + one_version) & versions, __ATOMIC_RELAXED);
    std::atomic_thread_fence(std::memory_order_release);
}

void InlinePrefilter::publish(furrow_prefilter& target, bool has_unfiltered_channel) const noexcept {
    uint64_t control =
        target.control | rejected_ | uint64_t{has_unfiltered_channel} << FURROW_PREFILTER_HAS_UNFILTERED;
    for (size_t index = 0; index < count_; ++index) {
        control |= uint64_t{1} << (FURROW_PREFILTER_FIRST_FIELD + fields_[index]);
        __atomic_store_n(&target.ranges[fields_[index]].low, ranges_[index].low, __ATOMIC_RELAXED);
        __atomic_store_n(&target.ranges[fields_[index]].width, ranges_[index].width, __ATOMIC_RELAXED);
    }
    // Release: a probe that sees it gets the ranges.
    __atomic_store_n(&target.control, control, __ATOMIC_RELEASE);
}

}  // namespace furrow::runtime
