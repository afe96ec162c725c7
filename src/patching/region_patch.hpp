#pragma once

#include "patching/hook.hpp"
#include "patching/region_code.hpp"

namespace furrow::patching {

inline constexpr uint64_t long_jump_size = 5;
inline constexpr uint64_t short_jump_size = 2;

/// How a region gets its hooks. Some instructions move to a trampoline, where the hooks go between them. Each
/// one that other code leads to becomes a *door*: a jump to its copy takes its place. Where only a short jump
/// fits, that leads to an *island*, which is a long one in bytes nearby that nothing else needs.
///
/// No return address changes, so unwinders see what they saw before.
struct RegionPatch {
    struct Door {
        uint64_t address;
        /// On the same page; 0 for none.
        uint64_t island = 0;

        Range own_jump() const {
            return {address, address + (island != 0 ? short_jump_size : long_jump_size)};
        }
        Range jump_on_island() const { return {island, island != 0 ? island + long_jump_size : 0}; }
    };

    uint64_t start = 0;
    /// The region with its padding and its islands, as the file has them.
    std::string bytes;
    /// Both by address.
    std::vector<Instruction> moved;
    std::vector<Hook> hooks;
    /// Written a page at a time in this order, they leave code that works after each page.
    std::vector<Door> doors;
};

/// `hooks` are at the starts of instructions. `padding` is that of other regions, for islands. Nothing if
/// there is no room for the jumps.
std::optional<RegionPatch> plan_region(const CodeImage& image, const RegionCode& code,
                                       std::vector<Hook> hooks, const std::vector<Range>& padding);

}  // namespace furrow::patching
