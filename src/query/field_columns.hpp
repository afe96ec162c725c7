#pragma once

#include <map>
#include <optional>
#include <set>

#include "analysis/model/flat_fields.hpp"
#include "query/table.hpp"
#include "view/lines/plan.hpp"

namespace furrow::query {

/// Hands out names that differ in more than case, as SQL needs them.
class DistinctNames {
public:
    explicit DistinctNames(const std::vector<std::string>& taken);
    /// `name`, or else that after `prefix`, or else that with a number.
    std::string take(const std::string& name, const std::string& prefix);

private:
    std::set<std::string> taken_;
};

/// The columns for the fields of some event classes. Fields of one name share a column, whose type holds
/// each.
class FieldColumns {
public:
    /// Fills the cells of one class's fields.
    class Reader {
    public:
        /// Leaves the cells that are set already.
        void fill_rest(const ctf::Event& event, RowWriter& row);
        [[gnu::always_inline]] void fill(const ctf::Event& event, RowWriter& row) {
            for (const Step& step : steps_) {
                if (step.way == Way::integer)
                    row.set(step.index, {step.tag, step.field.in(event).integer()});
                else if (step.way == Way::real)
                    row.set(step.index, {Cell::Tag::real, step.field.in(event).bits()});
                else
                    run(step, event, row);
            }
        }

        /// Takes from `comparisons` those that rejects() can make, which need no row.
        void take_over(std::vector<Comparison>& comparisons);
        [[gnu::always_inline]] bool rejects(const ctf::Event& event) const {
            for (const Test& test : tests_) {
                if (test.allowed.contains(event.field(*test.node).integer()) == test.is_inverted) return true;
            }
            return false;
        }

    private:
        friend FieldColumns;
        enum class Way : uint8_t { integer, real, scalar, label, list, json };
        struct Test {
            const ctf::Node* node;
            ctf::Range allowed;
            bool is_inverted;
        };
        struct Step {
            Way way;
            /// Of an integer.
            Cell::Tag tag;
            size_t index;
            analysis::FlatField field;
            view::Plan json;
            /// Whether a blob stays one.
            bool keeps_blob;
        };

        void run(const Step& step, const ctf::Event& event, RowWriter& row);
        void set_scalar(const Step& step, const ctf::Field& field, RowWriter& row);

        std::vector<Step> steps_;
        std::vector<Test> tests_;
        bool is_for_sql_ = false;
        std::string scratch_;
    };

    using Wants = std::function<bool(const ctf::EventLayout&, const analysis::FlatField&)>;

    /// Adds to `columns`, whose names so far keep their meaning. Payloads come before contexts.
    FieldColumns(const std::vector<const ctf::EventLayout*>& classes, std::vector<Column>& columns,
                 Wants wants);

    /// `layout` may be of another catalog of the same traces.
    Reader reader(const ctf::EventLayout& layout, const std::vector<Column>& columns,
                  const ScanRequest& request) const;

private:
    /// Whether it is a context, its name, and how many of that kind and name come before it in its class.
    using Key = std::tuple<bool, std::string, size_t>;
    struct Places {
        size_t value;
        std::optional<size_t> label;
    };

    std::vector<std::pair<Key, analysis::FlatField>> fields_of(const ctf::EventLayout& layout) const;

    Wants wants_;
    std::map<Key, Places> places_;
};

}  // namespace furrow::query
