#include "collector/drain/event_layout.hpp"

#include <furrow/detail/abi.h>

#include <algorithm>
#include <bit>
#include <map>
#include <set>

#include "collector/sinks/trace_layout.hpp"
#include "os/error.hpp"
#include "shm/context_types.hpp"

namespace furrow::collector {
namespace {

constexpr int deepest_structure = 16;

void require(bool holds, const char* complaint) {
    if (!holds) throw Error(complaint);
}

bool is_number_size(uint32_t bytes) { return bytes <= 8 && std::has_single_bit(bytes); }

/// The names in one structure. They are identifiers, and no two are the same. babeltrace2 also refuses
/// a whole trace in which `a` comes after `_a`.
class Names {
public:
    std::string take(std::string_view typed) {
        const std::string wanted = typed.empty() ? "value" : session::as_identifier(typed);
        std::string name = wanted;
        for (unsigned& repeats = repeats_[wanted];
             taken_.contains("_" + name) || !taken_.insert(name).second;) {
            name = wanted + "_" + std::to_string(++repeats + 1);
        }
        return name;
    }

private:
    std::set<std::string> taken_;
    std::map<std::string, unsigned> repeats_;
};

class Translator {
public:
    explicit Translator(const shm::Blob& description)
        : blob_(description), fields_(blob_[blob_.root<shm::EventEntry>().fields]) {
        for (size_t place = 0; place < fields_.size(); ++place) {
            if (const std::string_view name = blob_[fields_[place].name]; name.ends_with("_length"))
                length_places_[name] = place;
        }
    }

    /// The next `count` fields, or all that are left.
    ctf::FieldClass structure(std::optional<uint32_t> count, int depth) {
        require(depth <= deepest_structure, "its structures are nested more than 16 deep");
        std::vector<ctf::Member> members;
        Names names;
        for (uint32_t taken = 0; count ? taken < *count : next_ < fields_.size(); ++taken) {
            require(next_ < fields_.size(), "a structure has more members than the event");
            const shm::FieldEntry field = fields_[next_++];
            if (field.shape != FURROW_SHAPE_STRUCTURE && (field.flags & FURROW_FIELD_UNWRITTEN) != 0)
                continue;
            const std::string name = names.take(text(field.name));
            std::string count_name;
            if (field.shape == FURROW_SHAPE_SEQUENCE) {
                require(is_number_size(field.length), "a sequence's length has an impossible size");
                count_name = names.take(count_name_of(name));
                members.push_back({count_name, ctf::unsigned_integer(field.length * 8)});
            }
            members.push_back({name, class_of(field, count_name, depth)});
        }
        return ctf::structure(std::move(members));
    }

    std::vector<Step> take_steps() { return std::move(steps_); }

    /// Slices may overlap, so a small description could stand for a huge one.
    std::string_view text(shm::Text slice) {
        spend(slice.count);
        return blob_[slice];
    }

private:
    void spend(size_t bytes) { require((spent_ += bytes) <= blob_.bytes().size(), "its parts overlap"); }

    /// Names a sequence's length field as LTTng does, unless that would clash with a later field.
    std::string count_name_of(const std::string& sequence) const {
        const auto found = length_places_.find(sequence + "_length");
        return "_" + sequence +
               (found != length_places_.end() && found->second >= next_ ? "_count" : "_length");
    }

    void end_step(Step::Then then, uint32_t count_size = 0, uint8_t element_size = 0) {
        steps_.back() = {steps_.back().fixed_size, then, static_cast<uint8_t>(count_size), element_size};
        steps_.emplace_back();
    }

    ctf::FieldClass class_of(const shm::FieldEntry& field, const std::string& count_name, int depth) {
        const bool is_text = (field.flags & FURROW_FIELD_TEXT) != 0 && field.number_size == 1;
        switch (field.shape) {
            case FURROW_SHAPE_NUMBER: steps_.back().fixed_size += field.number_size; return number(field);
            case FURROW_SHAPE_STRING: end_step(Step::string); return ctf::string();
            case FURROW_SHAPE_ARRAY:
                steps_.back().fixed_size += uint64_t{field.length} * field.number_size;
                return is_text ? ctf::text_array(field.length) : ctf::array(number(field), field.length);
            case FURROW_SHAPE_SEQUENCE: {
                const bool is_once = (field.flags & FURROW_FIELD_ONCE) != 0;
                require(!is_once || steps_.back().fixed_size >= sizeof(uint64_t), "a sequence lacks its key");
                end_step(is_once ? Step::sequence_once : Step::sequence, field.length, field.number_size);
                return is_text ? ctf::text_sequence(count_name) : ctf::sequence(number(field), count_name);
            }
            case FURROW_SHAPE_STRUCTURE: return structure(field.length, depth + 1);
            default: throw Error("a field has an unknown shape");
        }
    }

    ctf::FieldClass number(const shm::FieldEntry& field) {
        const bool is_real = (field.flags & FURROW_FIELD_REAL) != 0;
        require(is_number_size(field.number_size) && (!is_real || field.number_size >= 4),
                "a number has an impossible size");
        const unsigned bits = field.number_size * 8U;
        if (is_real) return ctf::real(bits);
        ctf::FieldClass type = ctf::integer(bits, (field.flags & FURROW_FIELD_SIGNED) != 0);
        if ((field.flags & FURROW_FIELD_HEXADECIMAL) != 0) type.base = 16;
        if ((field.flags & FURROW_FIELD_BIG_ENDIAN) != 0) type.byte_order = ctf::ByteOrder::big;
        type.mappings = mappings(field, type);
        return type;
    }

    /// A label's values are converted as the field's values are. A range that this reverses is dropped: it
    /// matches no value, and readers would refuse the whole trace for it.
    std::vector<ctf::Mapping> mappings(const shm::FieldEntry& field, const ctf::FieldClass& type) {
        const unsigned unused_bits = 64U - type.bits;
        const auto convert = [&](uint64_t value) {
            value <<= unused_bits;
            return type.is_signed ? static_cast<uint64_t>(static_cast<int64_t>(value) >> unused_bits)
                                  : value >> unused_bits;
        };
        const uint64_t bias = type.is_signed ? uint64_t{1} << 63U : 0;
        std::vector<ctf::Mapping> result;
        std::map<std::string_view, size_t> places;
        for (const shm::LabelEntry label : blob_[field.labels]) {
            spend(sizeof label);
            const ctf::Range range{convert(label.first), convert(label.last)};
            if (range.lower + bias > range.upper + bias) continue;
            const auto [place, is_new] = places.try_emplace(text(label.text), result.size());
            if (is_new) result.push_back({std::string(place->first), {}});
            result[place->second].ranges.push_back(range);
        }
        return result;
    }

    const shm::Blob& blob_;
    shm::Items<shm::FieldEntry> fields_;
    std::map<std::string_view, size_t> length_places_;
    size_t next_ = 0;
    size_t spent_ = 0;
    std::vector<Step> steps_{Step{}};
};

}  // namespace

std::vector<Step> steps_of(const shm::Items<shm::ContextConfig>& contexts) {
    std::vector<Step> steps(1);
    for (const shm::ContextConfig context : contexts) {
        const shm::ContextType* type = shm::find_context(context.kind);
        require(type != nullptr, "the session's config names an unknown context");
        steps.back().fixed_size += type->size;
        if (type->form != shm::ContextType::tagged) continue;
        steps.back().then = Step::tagged;
        steps.emplace_back();
    }
    return steps;
}

EventLayout lay_out_event(const shm::Blob& description) {
    const auto entry = description.root<shm::EventEntry>();
    Translator translator(description);
    EventLayout layout;
    layout.event_class.name = translator.text(entry.name);
    require(!layout.event_class.name.empty(), "it has no name");
    layout.event_class.log_level = std::clamp<int64_t>(entry.level, 0, ctf::log_level_names.size() - 1);
    if (const std::string_view uri = translator.text(entry.uri); !uri.empty())
        layout.event_class.emf_uri = uri;
    layout.event_class.payload = translator.structure(std::nullopt, 0);
    layout.steps = translator.take_steps();
    return layout;
}

}  // namespace furrow::collector
