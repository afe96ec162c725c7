#pragma once

#include <furrow/detail/abi.h>

#include <string>
#include <vector>

#include "shm/blob.hpp"

// Registry entries, as a program would write them.
namespace furrow::testing {

struct FieldSketch {
    std::string name;
    uint8_t shape = FURROW_SHAPE_NUMBER;
    uint8_t number_size = 8;
    uint16_t flags = 0;
    uint32_t length = 0;
    std::vector<std::string> labels = {};
};

inline std::string describe_event(const std::string& name, const std::vector<FieldSketch>& sketches) {
    std::string bytes(4096, '\0');
    shm::BlobWriter writer(bytes);
    const auto root = writer.reserve<shm::EventEntry>(1);
    const auto fields = writer.reserve<shm::FieldEntry>(sketches.size());
    for (size_t index = 0; index < sketches.size(); ++index) {
        const FieldSketch& field = sketches[index];
        const auto labels = writer.reserve<shm::LabelEntry>(field.labels.size());
        for (size_t label = 0; label < field.labels.size(); ++label)
            writer.set(labels, label, {writer.add(field.labels[label]), label, label});
        writer.set(
            fields, index,
            {writer.add(field.name), labels, field.shape, field.number_size, field.flags, field.length});
    }
    writer.set(root, 0, {writer.add(name), writer.add(""), fields, 6});
    return std::string(writer.finish(shm::Magic::registry).bytes());
}

inline std::string describe_every_shape() {
    return describe_event("all:shapes",
                          {{"size", FURROW_SHAPE_NUMBER, 1, FURROW_FIELD_SIGNED, 0, {"none", "one"}},
                           {"at", FURROW_SHAPE_STRUCTURE, 0, 0, 2},
                           {"x", FURROW_SHAPE_NUMBER, 4, FURROW_FIELD_REAL},
                           {"text", FURROW_SHAPE_STRING},
                           {"pair", FURROW_SHAPE_ARRAY, 2, FURROW_FIELD_BIG_ENDIAN, 2},
                           {"rest", FURROW_SHAPE_SEQUENCE, 1, FURROW_FIELD_TEXT, 1}});
}

/// Any bytes, with the header that makes them pass for an intact blob.
inline std::string with_valid_header(std::string_view content, shm::Magic magic) {
    std::string bytes(std::max(content.size(), sizeof(shm::BlobHeader)), '\0');
    shm::BlobWriter writer(bytes);
    writer.add(content.substr(std::min(content.size(), sizeof(shm::BlobHeader))));
    writer.finish(magic, content.size() < sizeof(shm::BlobHeader)
                             ? 0
                             : shm::load<shm::BlobHeader>(content.data()).kind);
    return bytes;
}

}  // namespace furrow::testing
