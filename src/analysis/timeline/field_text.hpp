#pragma once

#include "analysis/timeline/particulars.hpp"

// An event's fields as a person reads them: integers in their declared base, enumerations with their labels,
// and reals with all their digits.
namespace furrow::analysis {

struct ShownField {
    /// A context's starts with "context.".
    std::string name;
    const ctf::Node* node;
};

/// The payload, then the contexts that do not merely say who recorded it.
std::vector<ShownField> shown_fields(const ctf::EventLayout& layout);

class FieldFormatter {
public:
    /// In bytes, for all of an event's values. A value that goes past it says that it was cut.
    static constexpr size_t capacity = 64 << 10;

    /// The values come in the order of shown_fields().
    FieldTexts format(const ctf::Event& event);

private:
    void add(const ctf::Field& field, std::string& text);
    void add_integer(const ctf::Field& field, std::string& text);
    void add_compound(const ctf::Field& field, std::string& text);

    /// By event class.
    std::vector<std::optional<std::vector<ShownField>>> fields_;
    /// The size at which the text of the current value stops.
    size_t limit_ = 0;
    std::string scratch_;
};

}  // namespace furrow::analysis
