#include "patching/code_image.hpp"

#include <algorithm>

#include "shm/blob.hpp"
#include "unwinding/unwind_tables.hpp"

namespace furrow::patching {

const Range* find_range(std::span<const Range> ranges, uint64_t address) {
    const auto next = std::ranges::upper_bound(ranges, address, {}, &Range::start);
    return next != ranges.begin() && next[-1].contains(address) ? &next[-1] : nullptr;
}

const CodeImage::Segment* CodeImage::segment_at(uint64_t address) const {
    const auto found = std::ranges::find_if(
        segments, [address](const Segment& each) { return address - each.address < each.bytes.size(); });
    return found != segments.end() ? &*found : nullptr;
}

std::string_view CodeImage::bytes_at(uint64_t address) const {
    const Segment* segment = segment_at(address);
    return segment != nullptr ? segment->bytes.substr(address - segment->address) : std::string_view();
}

uint64_t CodeImage::word_at(uint64_t address) const {
    if (const auto found = relocations.find(address); found != relocations.end()) return found->second;
    const std::string_view bytes = bytes_at(address);
    return bytes.size() >= sizeof(uint64_t) ? shm::load<uint64_t>(bytes.data()) : 0;
}

bool CodeImage::is_code(uint64_t address) const {
    return !code.empty() && code.front().start <= address && address < code.back().end &&
           find_range(code, address) != nullptr;
}

const Range* CodeImage::region_at(uint64_t address) const { return find_range(regions, address); }

std::optional<unwinding::FrameRule> CodeImage::rule_at(uint64_t address) const {
    const Segment* tables = unwind_index != 0 ? segment_at(unwind_index) : nullptr;
    if (tables == nullptr) return std::nullopt;
    // The tables' addresses are relative, so they hold as if the file were loaded around this segment.
    const uint64_t shift = reinterpret_cast<uintptr_t>(tables->bytes.data()) - tables->address;
    return unwinding::read_rule(std::as_bytes(std::span(tables->bytes)), shift + unwind_index,
                                shift + address);
}

bool CodeImage::may_be_frameless(uint64_t address) const {
    const std::optional<unwinding::FrameRule> rule = rule_at(address);
    return !rule || (rule->kind() == unwinding::FrameRule::direct && !rule->starts_at_frame_pointer() &&
                     rule->origin_offset() == sizeof(uint64_t));
}

}  // namespace furrow::patching
