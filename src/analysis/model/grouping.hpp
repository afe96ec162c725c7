#pragma once

#include <deque>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "analysis/model/flat_fields.hpp"
#include "analysis/model/table.hpp"

namespace furrow::analysis {

/// Splits ranges or events of one name into groups by the values of some fields, as `--by` asks.
class Grouping {
public:
    /// A field may differ for each event. The values after this many groups share one for each name.
    static constexpr size_t max_groups = 100'000;

    /// One for each field; none where no event has had the field yet.
    using Values = std::vector<std::optional<FieldValues::value_type::second_type>>;
    struct Group {
        /// The caller's number for the name.
        uint32_t name;
        FieldValues values;
        bool is_rest = false;

        /// " customer=ada region=eu", to follow the name.
        std::string suffix() const;
    };

    /// A name is that of a field, of a context with or without "$ctx.", or else "thread", "process" or
    /// "host". Throws a UsageError if none of `classes` has one of them.
    Grouping(std::vector<std::string> names, const std::vector<const ctf::EventLayout*>& classes);

    bool is_used() const { return !names_.empty(); }
    /// Sets those of `values` that are not set yet, and that the event has.
    void read(const Thread& thread, const ctf::Event& event, Values& values);
    /// Groups are numbered from zero, as they occur.
    uint32_t number_of(uint32_t name, const Values& values);
    const Group& operator[](uint32_t number) const { return groups_[number]; }

private:
    std::vector<std::string> names_;
    /// By class and name.
    std::vector<std::vector<FlatField>> fields_;
    /// By name: whether no class has such a field, so that it is about the event's thread.
    std::vector<bool> is_of_thread_;
    std::unordered_map<std::string, uint32_t> numbers_;
    std::deque<Group> groups_;
    std::string key_;
    std::string scratch_;
};

/// The columns that name a row, whose type has a `name` and a pointer to its `group`.
template <typename Item>
Schema<Item> grouped_name_schema() {
    return Schema<Item>()
        .add("name", Type::text, &Item::name)
        .add("group", Type::fields,
             [](const Item& item) {
                 return item.group != nullptr ? std::optional(&item.group->values) : std::nullopt;
             })
        .add_for_layouts("label", Type::text, [](const Item& item) {
            return item.group != nullptr ? item.name + item.group->suffix() : item.name;
        });
}

}  // namespace furrow::analysis
