#include "patching/references.hpp"

#include <algorithm>

#include "shm/blob.hpp"

namespace furrow::patching {
namespace {

uint64_t distance_in(const char* bytes) { return static_cast<uint64_t>(int64_t{shm::load<int32_t>(bytes)}); }

}  // namespace

References::References(const CodeImage& image) {
    for (const uint64_t entry : image.entries) references_.push_back({entry, 0, Reference::jump});
    std::map<uint64_t, uint64_t> loaded;
    for (const Range& section : image.code) scan_code(image, section, loaded);
    read_tables(image, loaded);
    for (const auto& [place, target] : image.relocations) note_pointer(image, place, target);
    for (const auto& [address, bytes, may_have_addresses] : image.segments) {
        for (uint64_t offset = -address % 8; may_have_addresses && offset + 8 <= bytes.size(); offset += 8) {
            const auto word = shm::load<uint64_t>(&bytes[offset]);
            if (image.is_code(word) && !image.is_code(address + offset))
                note_pointer(image, address + offset, word);
        }
    }
    std::ranges::sort(references_, {}, &Reference::target);
    std::ranges::sort(sequences_, {}, &Range::start);
}

// `loaded` gets the addresses that a `lea` loads, each with that of one such instruction.
void References::scan_code(const CodeImage& image, Range section, std::map<uint64_t, uint64_t>& loaded) {
    const std::string_view bytes = image.bytes_at(section.start).substr(0, section.size());
    for (size_t at = 0; at + 5 <= bytes.size(); ++at) {
        const auto first = static_cast<uint8_t>(bytes[at]);
        const auto second = static_cast<uint8_t>(bytes[at + 1]);
        const bool is_branch = first == 0x0F && (second & 0xF0U) == 0x80;
        const bool is_load = first == 0x8D && (second & 0xC7U) == 0x05;
        const size_t size = is_branch || is_load ? 6 : first == 0xE8 || first == 0xE9 ? 5 : 0;
        if (size == 0 || at + size > bytes.size()) continue;
        const uint64_t source = section.start + at;
        const uint64_t target = source + size + distance_in(&bytes[at + size - 4]);
        if (is_load && target % 4 == 0 && image.region_at(target) == nullptr) loaded.emplace(target, source);
        if (image.is_code(target))
            references_.push_back({target, source,
                                   is_load         ? Reference::taken
                                   : first == 0xE8 ? Reference::call
                                                   : Reference::jump});
    }
}

// Position-independent code has tables of distances from their own start. Their length is not written down.
// The next address that code loads ends one, unless the entries from there on still fit.
void References::read_tables(const CodeImage& image, const std::map<uint64_t, uint64_t>& loaded) {
    for (auto table = loaded.begin(); table != loaded.end(); ++table) {
        const auto [start, source] = *table;
        const uint64_t sure_end = std::next(table) != loaded.end() ? std::next(table)->first : UINT64_MAX;
        const std::string_view bytes = image.bytes_at(start);
        for (size_t offset = 0; offset + 4 <= bytes.size(); offset += 4) {
            const uint64_t target = start + distance_in(&bytes[offset]);
            const Range* region = image.region_at(target);
            if (!image.is_code(target) ||
                (start + offset >= sure_end && (region == nullptr || !region->contains(source))))
                break;
            tables_[start].push_back(target);
            references_.push_back({target, 0, Reference::taken});
        }
    }
}

// A struct rseq_cs has 32 bytes: a version and flags, the start, the length, and the abort handler.
void References::note_pointer(const CodeImage& image, uint64_t place, uint64_t target) {
    constexpr uint64_t longest_sequence = 4096;
    references_.push_back({target, 0, Reference::taken});
    if (place % 32 != 8) return;
    const uint64_t length = image.word_at(place + 8);
    if (length == 0 || length > longest_sequence || image.word_at(place - 8) % (1ULL << 32U) != 0) return;
    const uint64_t handler = image.word_at(place + 16);
    if (!image.is_code(handler) || !image.bytes_at(handler - 4).starts_with("\x53\x30\x05\x53")) return;
    sequences_.push_back({target, target + length});
    references_.push_back({handler, 0, Reference::jump});
}

std::span<const Reference> References::into(Range range) const {
    return {std::ranges::lower_bound(references_, range.start, {}, &Reference::target),
            std::ranges::lower_bound(references_, range.end, {}, &Reference::target)};
}

std::span<const uint64_t> References::table_at(uint64_t address) const {
    const auto found = tables_.find(address);
    return found != tables_.end() ? std::span(found->second) : std::span<const uint64_t>();
}

}  // namespace furrow::patching
