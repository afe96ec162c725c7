#include "runtime/description.hpp"

#include "runtime/blobs.hpp"
#include "runtime/spelling.hpp"

namespace furrow::runtime {
namespace {

constexpr int32_t default_level = 13;  // TRACE_DEBUG_LINE

/// The native macros name a field after its expression: `order->id` gives order_id, `size()` gives size.
shm::Text add_field_name(shm::BlobWriter& writer, std::string_view expression) noexcept {
    shm::Text name = writer.add("");
    bool gap = false;
    for (const char& letter : expression) {
        if (!is_identifier_letter(letter)) {
            gap = name.count > 0;
            continue;
        }
        if (std::exchange(gap, false)) name.count += writer.add("_").count;
        name.count += writer.add({&letter, 1}).count;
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

/// How many of the fields that follow belong to a structure.
size_t members_of(const furrow_field& field) noexcept {
    return field.shape == FURROW_SHAPE_STRUCTURE ? field.length : 0;
}

/// The arguments that the outermost fields come from. Empty unless there is one for each: a macro may stand
/// for several.
std::string_view arguments_of(const furrow_description& description) noexcept {
    if (description.size <= offsetof(furrow_description, spelling) || description.spelling == nullptr)
        return {};
    std::string_view arguments = description.spelling;
    take_argument(arguments);
    size_t outermost = 0;
    for (const furrow_field* field = description.fields; field->name != nullptr; ++field)
        outermost += 1 - members_of(*field);
    return count_arguments(arguments) == outermost ? arguments : std::string_view();
}

}  // namespace

Vector<char> encode_description(const furrow_description& description) noexcept {
    size_t count = 0;
    while (description.fields[count].name != nullptr) ++count;
    return make_entry(shm::EntryKind::event, [&](shm::BlobWriter& writer) {
        const auto root = writer.reserve<shm::EventEntry>(1);
        const auto fields = writer.reserve<shm::FieldEntry>(count);
        std::string_view arguments = arguments_of(description);
        for (size_t index = 0, members_left = 0; index < count; ++index) {
            const furrow_field& field = description.fields[index];
            const bool is_spelt = members_left == 0 && !arguments.empty();
            const std::string_view name =
                is_spelt ? spelt_name(field.name, take_argument(arguments)) : field.name;
            members_left += members_of(field) - (members_left != 0 ? 1 : 0);
            writer.set(fields, index,
                       {add_field_name(writer, name), add_labels(writer, field.labels), field.shape,
                        field.number_size, field.flags, field.length});
        }
        const char* uri = description.uri != nullptr && *description.uri != nullptr ? *description.uri : "";
        const int32_t level = description.level != nullptr ? *description.level : default_level;
        writer.set(root, 0, {writer.add(description.name), writer.add(uri), fields, level});
    });
}

}  // namespace furrow::runtime
