#include "export/perfetto_interner.hpp"

#include <algorithm>
#include <protozero/pbf_builder.hpp>

#include "os/file.hpp"
#include "text/printable.hpp"

namespace furrow::exports::perfetto {

std::string_view as_utf8(std::string_view text, std::string& scratch) {
    if (std::ranges::all_of(text, [](char byte) { return static_cast<uint8_t>(byte) < 128; })) return text;
    scratch.clear();
    while (!text.empty()) {
        const size_t length = text::utf8_length(text);
        scratch += length > 0 ? text.substr(0, length) : "\uFFFD";
        text.remove_prefix(std::max<size_t>(length, 1));
    }
    return scratch;
}

std::pair<uint64_t, bool> Interner::find(InternedData table, std::string_view key) {
    Table& ids = tables_[static_cast<size_t>(table)];
    if (const auto known = ids.find(key); known != ids.end()) return {known->second, false};
    constexpr size_t entry_overhead = 80;
    bytes_ += key.size() + entry_overhead;
    return {ids.emplace(key, ids.size() + 1).first->second, true};
}

uint64_t Interner::id_of(InternedData table, std::string_view text) {
    const auto [id, is_new] = find(table, text);
    if (!is_new) return id;
    protozero::pbf_builder<InternedData> data(definitions_);
    protozero::pbf_builder<InternedEntry> entry(data, table);
    entry.add_uint64(InternedEntry::iid, id);
    const std::string_view valid = as_utf8(text, scratch_);
    entry.add_string(InternedEntry::text, valid.data(), valid.size());
    return id;
}

uint64_t Interner::id_of_location(std::string_view file, std::string_view function, uint32_t line) {
    key_.assign(os::bytes_of(line)).append(file).append(1, '\0').append(function);
    const auto [id, is_new] = find(InternedData::source_locations, key_);
    if (!is_new) return id;
    protozero::pbf_builder<InternedData> data(definitions_);
    protozero::pbf_builder<InternedEntry> entry(data, InternedData::source_locations);
    entry.add_uint64(InternedEntry::iid, id);
    entry.add_string(InternedEntry::text, std::string(as_utf8(file, scratch_)));
    entry.add_string(InternedEntry::function_name, std::string(as_utf8(function, scratch_)));
    entry.add_uint32(InternedEntry::line_number, line);
    return id;
}

}  // namespace furrow::exports::perfetto
