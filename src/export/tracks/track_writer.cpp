#include "export/tracks/track_writer.hpp"

namespace furrow::exports {

std::vector<NamedField> annotated_fields(const ctf::EventLayout& layout) {
    std::vector<NamedField> fields = member_fields(layout.payload);
    for (const NamedField& field : context_fields(layout)) {
        if (!field.is_in_packet && field.name != "vpid" && field.name != "vtid" && field.name != "procname")
            fields.push_back({"context." + field.name, field.node});
    }
    return fields;
}

}  // namespace furrow::exports
