#include "report/html/particulars.hpp"

#include "text/printable.hpp"

namespace furrow::report::html {

ParticularsList::ParticularsList(analysis::Pass& pass, Labels& labels, ThreadList& threads)
    : pass_(pass), labels_(labels), threads_(threads) {
    entries_.open('[');
    field_names_.open('[');
}

void ParticularsList::write_fields(io::JsonWriter& json, const analysis::FieldTexts& fields) {
    json.array([&] {
        if (fields.values.empty()) return;
        const auto [known, is_new] = classes_.try_emplace(fields.layout, classes_.size());
        if (is_new) {
            field_names_.array([&] {
                for (const analysis::ShownField& field : analysis::shown_fields(*fields.layout))
                    field_names_.raw(script_string(field.name));
            });
        }
        json.value(known->second);
        for (std::string_view rest = fields.values; !rest.empty();) {
            const std::string_view value = rest.substr(0, rest.find('\0'));
            json.value(text::printable(value, true));
            rest.remove_prefix(value.size() + 1);
        }
    });
}

void ParticularsList::write_circumstances(io::JsonWriter& json, const analysis::Particulars& particulars) {
    const auto write_site = [&](std::string_view key, analysis::LocationId site) {
        if (const symbols::Frame* const frame = symbols::own_frame(pass_.frames_of(site)))
            json.member(key, labels_.add(*frame));
    };
    json.object([&] {
        if (particulars.is_unfinished) json.member("is_unfinished", true);
        if (particulars.has_failed) json.member("has_failed", true);
        if (particulars.lacks_begin) json.member("lacks_begin", true);
        write_site("site", particulars.site);
        if (particulars.other_thread != nullptr)
            json.member("other_thread", threads_.add(*particulars.other_thread));
        write_site("other_site", particulars.other_site);
        if (particulars.held_for > 0) json.member("held_for", particulars.held_for);
    });
}

std::optional<uint32_t> ParticularsList::add(const analysis::Particulars& particulars, size_t room) {
    const bool has_circumstances = particulars.is_unfinished || particulars.has_failed ||
                                   particulars.lacks_begin || particulars.site != analysis::no_location ||
                                   particulars.other_thread != nullptr;
    // Even an entry that is refused adds its names and threads to their lists.
    if (room < particulars.fields.values.size() + particulars.end_fields.values.size() + 1)
        return std::nullopt;
    io::JsonWriter entry({io::JsonDialect::script});
    entry.array([&] {
        write_fields(entry, particulars.fields);
        if (has_circumstances || !particulars.end_fields.values.empty())
            write_fields(entry, particulars.end_fields);
        if (has_circumstances) write_circumstances(entry, particulars);
    });
    std::string text(entry.text());
    if (const auto known = indexes_.find(text); known != indexes_.end()) return known->second;
    if (text.size() >= room) return std::nullopt;
    entries_.raw(text);
    return indexes_.try_emplace(std::move(text), indexes_.size()).first->second;
}

void ParticularsList::write(io::JsonWriter& json) const {
    json.key("field_names").raw(std::string(field_names_.text()) + "]");
    json.key("particulars").raw(std::string(entries_.text()) + "]");
}

}  // namespace furrow::report::html
