#pragma once

#include "view/lines/plan.hpp"

namespace furrow::view {

/// JSON Lines: {"time_ns":...,"name":...,"context":{...},"fields":{...}}, and "host" if it `names_hosts`.
std::unique_ptr<LineFormat> json_lines_format(bool names_hosts = false,
                                              const std::string* debug_info = nullptr);

struct NamedField {
    std::string name;
    const ctf::Node* node;
    bool is_in_packet = false;
};

/// The fields of an event's three contexts as one list. Of two with the same name, the outer one gets its
/// scope as a prefix.
std::vector<NamedField> context_fields(const ctf::EventLayout& layout);
std::vector<NamedField> member_fields(const ctf::Node& structure);

void add_json_value(Plan& plan, const ctf::Node& node);
void add_json_object(Plan& plan, const std::vector<NamedField>& fields);

}  // namespace furrow::view
