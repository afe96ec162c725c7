#pragma once

#include "patching/instruction.hpp"
#include "patching/references.hpp"

namespace furrow::patching {

/// The instructions of a region and of the padding after it, and the ways that lead to each.
class RegionCode {
public:
    static constexpr size_t none = SIZE_MAX;

    struct Step : Instruction {
        bool is_reachable = false;
        /// Something leads to it that no patch can change.
        bool is_pinned = false;
        /// The region's own jumps to it.
        std::vector<uint32_t> sources = {};

        /// No thread can be there, so its bytes are free.
        bool is_spare() const { return is_padding && !is_reachable && !is_pinned && sources.empty(); }
    };

    RegionCode(const CodeImage& image, const References& references, Range region);

    /// Why no hook may be put into it, as a clause about "it"; empty if one may.
    std::string_view obstacle() const { return obstacle_; }
    Range region() const { return region_; }
    /// With the padding.
    Range extent() const { return {region_.start, steps_.empty() ? region_.end : steps_.back().end()}; }
    const std::vector<Step>& steps() const { return steps_; }
    /// Of the instruction that starts there, or `none`.
    size_t index_of(uint64_t address) const;
    /// Whether the one before may go on to it.
    bool is_fallen_into(size_t index) const;

private:
    enum class OwnAddresses { none, of_instructions, others };

    bool decode_all(const CodeImage& image, const References& references);
    size_t index_around(uint64_t address) const;
    void enter_at(uint64_t address);
    void link_jumps(const CodeImage& image);
    OwnAddresses classify_own_addresses() const;
    void enter_from_neighbours(const CodeImage& image);
    void reach_from(size_t index);

    Range region_;
    std::vector<Step> steps_;
    std::string_view obstacle_;
};

}  // namespace furrow::patching
