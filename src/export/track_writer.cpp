#include "export/track_writer.hpp"

namespace furrow::exports {

std::vector<view::NamedField> annotated_fields(const ctf::EventLayout& layout) {
    std::vector<view::NamedField> fields = view::member_fields(layout.payload);
    for (const view::NamedField& field : view::context_fields(layout)) {
        if (!field.is_in_packet && field.name != "vpid" && field.name != "vtid" && field.name != "procname")
            fields.push_back({"context." + field.name, field.node});
    }
    return fields;
}

}  // namespace furrow::exports
