#include "runtime/description.hpp"

#include "runtime/blobs.hpp"

namespace furrow::runtime {
namespace {

constexpr int32_t default_level = 13;  // TRACE_DEBUG_LINE

bool is_identifier_letter(char letter) noexcept {
    return letter == '_' || (letter >= '0' && letter <= '9') ||
           ((letter | 0x20) >= 'a' && (letter | 0x20) <= 'z');
}

/// The native macros name a field after its expression: `order->id` gives order_id, `size()` gives size.
shm::Text add_field_name(shm::BlobWriter& writer, const char* expression) noexcept {
    shm::Text name = writer.add("");
    bool gap = false;
    for (const char* letter = expression; *letter != '\0'; ++letter) {
        if (!is_identifier_letter(*letter)) {
            gap = name.count > 0;
            continue;
        }
        if (std::exchange(gap, false)) name.count += writer.add("_").count;
        name.count += writer.add({letter, 1}).count;
    }
    return name.count > 0 ? name : writer.add("value");
}

shm::Slice<shm::LabelEntry> add_labels(shm::BlobWriter& writer, const furrow_label* labels) noexcept {
    size_t count = 0;
    while (labels != nullptr && labels[count].text != nullptr) ++count;
    const auto entries = writer.reserve<shm::LabelEntry>(count);
    uint64_t next = 0;
    for (size_t index = 0; index < count; ++index) {
        const furrow_label& label = labels[index];
        const uint64_t first = label.follows != 0 ? next : label.first;
        const uint64_t last = label.follows != 0 ? next : label.last;
        writer.set(entries, index, {writer.add(label.text), first, last});
        next = last + 1;
    }
    return entries;
}

}  // namespace

Vector<char> encode_description(const furrow_description& description) noexcept {
    size_t count = 0;
    while (description.fields[count].name != nullptr) ++count;
    return make_entry(shm::EntryKind::event, [&](shm::BlobWriter& writer) {
        const auto root = writer.reserve<shm::EventEntry>(1);
        const auto fields = writer.reserve<shm::FieldEntry>(count);
        for (size_t index = 0; index < count; ++index) {
            const furrow_field& field = description.fields[index];
            writer.set(fields, index,
                       {add_field_name(writer, field.name), add_labels(writer, field.labels), field.shape,
                        field.number_size, field.flags, field.length});
        }
        const char* uri = description.uri != nullptr && *description.uri != nullptr ? *description.uri : "";
        const int32_t level = description.level != nullptr ? *description.level : default_level;
        writer.set(root, 0, {writer.add(description.name), writer.add(uri), fields, level});
    });
}

}  // namespace furrow::runtime
