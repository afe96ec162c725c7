#pragma once

#include <string>
#include <vector>

#include "ctf/reader/prefilter.hpp"

namespace furrow::ctf {

/// Which events are wanted.
struct Selection {
    /// Event names, with `*` for any text. Without any, every name matches.
    std::vector<std::string> patterns = {};
    std::vector<std::string> exclusions = {};
    /// From filter::compile(); empty for no filter.
    std::string filter = {};
    TimeRange range = {};

    bool wants_name(std::string_view name) const;
};

/// Applies a Selection, which must outlive it. Each thread needs its own.
class Selector {
public:
    explicit Selector(const Selection& selection);

    [[gnu::always_inline]] bool accepts(const Event& event) {
        if (!range_.contains(event.time)) return false;
        if (accepts_all_) return true;
        if (event.layout->serial != serial_) [[unlikely]]
            turn_to(*event.layout);
        if (binding_->needs_registers) [[unlikely]]
            return evaluate(event);
        return binding_->prefilter.passes(event, [&](unsigned number) { return run_test(event, number); });
    }

    /// No event of the class that it rejects is accepted. It lasts until the next call of either method.
    [[gnu::always_inline]] const Prefilter* prefilter_for(const EventLayout& layout) {
        if (layout.serial != serial_) turn_to(layout);
        return &binding_->prefilter;
    }

    /// Whether the name is wanted and the filter's fields exist.
    bool may_accept(const EventLayout& layout) { return bind(layout).has_value(); }

    /// Warnings of patterns that match none of `classes`, and of fields that none of the wanted ones has.
    std::vector<std::string> find_misspellings(const std::vector<const EventLayout*>& classes) const;

private:
    /// A reference of the filter within one event class.
    struct Access {
        /// The last node of the reference's path that is reached through structures alone.
        const Node* node = nullptr;
        bool is_in_packet = false;
        /// Whether that is the whole way, and ends at a number or a string.
        bool is_direct = false;
        uint32_t steps_taken = 0;
    };
    struct Binding {
        std::vector<Access> accesses = {};
        /// If so, the prefilter is not used.
        bool needs_registers = false;
        Prefilter prefilter{Prefilter::Verdict::reject};
    };

    void turn_to(const EventLayout& layout);
    bool evaluate(const Event& event);
    unsigned run_test(const Event& event, unsigned number);
    filter::Value load(const Event& event, size_t reference);
    /// Nothing if no event of the class is wanted.
    std::optional<Binding> bind(const EventLayout& layout) const;
    std::optional<Access> bind(const EventLayout& layout, const filter::Reference& reference) const;
    filter::Value follow(Field field, size_t reference, size_t step);

    const Selection& selection_;
    TimeRange range_;
    filter::Program program_;
    bool accepts_all_;
    PerClass<Binding> bindings_;
    /// The binding of the latest event's class.
    uint64_t serial_ = 0;
    const Binding* binding_ = nullptr;
    /// For each reference, in case it is a string that must be converted.
    std::vector<std::string> scratch_;
};

}  // namespace furrow::ctf
