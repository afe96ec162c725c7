#include "patching/region_code.hpp"

#include <algorithm>
#include <utility>

namespace furrow::patching {
namespace {

constexpr uint64_t longest_padding = 64;
constexpr uint64_t short_reach = 130;
constexpr std::string_view has_data = "it has data, or an instruction that is not known";

/// Whether the bytes at `source` only look like a jump or a call, as part of other instructions. It does not
/// look where that would take long.
bool is_coincidence(const CodeImage& image, uint64_t source) {
    constexpr uint64_t longest_search = 4096;
    const Range* region = image.region_at(source);
    if (region == nullptr || source - region->start > longest_search) return false;
    for (uint64_t address = region->start;;) {
        const std::optional<Instruction> instruction = decode(image.bytes_at(address), address);
        if (!instruction) return false;
        address = instruction->end();
        if (address > source)
            return address - source < 5 ||
                   (!instruction->is_direct_jump() && instruction->flow != Instruction::call);
    }
}

}  // namespace

RegionCode::RegionCode(const CodeImage& image, const References& references, Range region) : region_(region) {
    if (!decode_all(image, references)) return;
    link_jumps(image);
    enter_at(region.start);
    enter_from_neighbours(image);
    for (const Reference& reference : references.into(extent())) {
        if (reference.kind != Reference::taken && reference.target != region.start &&
            !region.contains(reference.source) && !is_coincidence(image, reference.source))
            enter_at(reference.target);
    }
    const OwnAddresses own = classify_own_addresses();
    // Without an indirect jump, an address that is taken is more likely that of data than of code.
    const bool may_jump_anywhere =
        !image.may_be_frameless(region.start) || std::ranges::any_of(steps_, [](const Step& step) {
            return step.is_reachable && step.flow == Instruction::indirect_jump;
        });
    const auto take = [&](uint64_t address) {
        const size_t index = index_of(address);
        if (index == none) return;
        steps_[index].is_pinned = true;
        if (may_jump_anywhere && region.contains(address)) reach_from(index);
    };
    for (const Reference& reference : references.into(extent())) {
        if (reference.kind == Reference::taken) take(reference.target);
    }
    for (const Step& step : steps_) take(step.constant);
    // Code that adds to a label and jumps there has instructions that nothing else leads to.
    const auto is_explained = [](const Step& step) {
        return step.is_reachable || step.is_padding || step.flow == Instruction::stop;
    };
    if (own == OwnAddresses::others ||
        (own == OwnAddresses::of_instructions && !std::ranges::all_of(steps_, is_explained)))
        obstacle_ = "it computes with addresses of its own instructions";
    // What nothing is known to lead to stays as it is, and may still run.
    for (size_t index = 0; index < steps_.size(); ++index) {
        Step& step = steps_[index];
        if (step.is_reachable || (step.is_spare() && !is_fallen_into(index))) continue;
        step.is_fixed = step.is_pinned = true;
        if (step.is_resumed && index + 1 < steps_.size()) steps_[index + 1].is_pinned = true;
    }
}

bool RegionCode::decode_all(const CodeImage& image, const References& references) {
    const std::string_view bytes = image.bytes_at(region_.start);
    const Range* section = find_range(image.code, region_.start);
    const auto next = std::ranges::lower_bound(image.regions, region_.end, {}, &Range::start);
    const uint64_t padding_end =
        std::min({next != image.regions.end() ? next->start : UINT64_MAX,
                  section != nullptr ? section->end : region_.end, region_.end + longest_padding});
    for (uint64_t address = region_.start; address < std::max(padding_end, region_.end);
         address = steps_.back().end()) {
        const bool is_inside = address < region_.end;
        const std::optional<Instruction> instruction =
            decode(bytes.substr(address - region_.start, (is_inside ? region_.end : padding_end) - address),
                   address);
        if (!is_inside && (!instruction || !instruction->is_padding)) break;
        if (!instruction) {
            obstacle_ = has_data;
            return false;
        }
        Step& step = steps_.emplace_back(Step{*instruction});
        step.is_fixed = step.is_fixed || references.is_restartable(address);
    }
    return true;
}

// A tracepoint takes its own address only to record it, and that is one which the code gets to anyway.
RegionCode::OwnAddresses RegionCode::classify_own_addresses() const {
    OwnAddresses found = OwnAddresses::none;
    for (const Step& step : steps_) {
        if (step.is_direct_jump() || step.target == region_.start || !region_.contains(step.target)) continue;
        const size_t target = index_of(step.target);
        if (!step.loads_address || target == none || !steps_[target].is_reachable)
            return OwnAddresses::others;
        found = OwnAddresses::of_instructions;
    }
    return found;
}

size_t RegionCode::index_around(uint64_t address) const {
    if (!extent().contains(address) || steps_.empty()) return none;
    return static_cast<size_t>(std::ranges::upper_bound(steps_, address, {}, &Step::address) -
                               steps_.begin()) -
           1;
}

size_t RegionCode::index_of(uint64_t address) const {
    const size_t index = index_around(address);
    return index != none && steps_[index].address == address ? index : none;
}

bool RegionCode::is_fallen_into(size_t index) const {
    return index != 0 && steps_[index - 1].goes_on() &&
           (steps_[index - 1].is_reachable || steps_[index - 1].is_pinned);
}

void RegionCode::enter_at(uint64_t address) {
    const size_t index = index_around(address);
    if (index == none) return;
    steps_[index].is_pinned = true;
    if (steps_[index].address != address) steps_[index].is_fixed = true;
    if (steps_[index].address == address) reach_from(index);
}

void RegionCode::link_jumps(const CodeImage& image) {
    for (uint32_t source = 0; source < steps_.size(); ++source) {
        const size_t target = steps_[source].is_direct_jump() ? index_around(steps_[source].target) : none;
        if (target == none) continue;
        steps_[target].sources.push_back(source);
        if (steps_[target].address == steps_[source].target) continue;
        // Anything but a jump over a `lock` shows that the instructions start elsewhere.
        steps_[target].is_fixed = true;
        if (steps_[target].address + 1 != steps_[source].target ||
            !image.bytes_at(steps_[target].address).starts_with('\xF0'))
            obstacle_ = has_data;
    }
}

void RegionCode::enter_from_neighbours(const CodeImage& image) {
    const Range own = extent();
    auto neighbour = std::ranges::upper_bound(image.regions, own.start - std::min(own.start, short_reach), {},
                                              &Range::end);
    for (; neighbour != image.regions.end() && neighbour->start < own.end + short_reach; ++neighbour) {
        if (neighbour->start == region_.start) continue;
        std::string_view bytes = image.bytes_at(neighbour->start).substr(0, neighbour->size());
        for (uint64_t address = neighbour->start; address < own.end + short_reach;) {
            const std::optional<Instruction> instruction = decode(bytes, address);
            if (!instruction) break;
            if (instruction->is_direct_jump()) enter_at(instruction->target);
            bytes.remove_prefix(instruction->size);
            address = instruction->end();
        }
    }
}

void RegionCode::reach_from(size_t index) {
    for (std::vector<size_t> pending{index}; !pending.empty();) {
        index = pending.back();
        pending.pop_back();
        for (; index < steps_.size() && !std::exchange(steps_[index].is_reachable, true); ++index) {
            const Step& step = steps_[index];
            if (step.is_direct_jump()) pending.push_back(index_around(step.target));
            // A call at the very end is one that does not return.
            if (!step.goes_on() || (step.is_resumed && step.end() == region_.end && step.is_call())) break;
            if (step.is_resumed && index + 1 < steps_.size()) steps_[index + 1].is_pinned = true;
        }
    }
}

}  // namespace furrow::patching
