#pragma once

#include <map>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "unwinding/frame_rule.hpp"

// Works out, from a file alone, how to put hooks into its x86-64 code. Addresses are as linked, unless a
// comment says otherwise.
namespace furrow::patching {

inline constexpr uint64_t page_size = 4096;

struct Range {
    uint64_t start = 0;
    uint64_t end = 0;

    uint64_t size() const { return end - start; }
    bool contains(uint64_t address) const { return start <= address && address < end; }
};

/// What the loader maps of an executable or a library. It does not own the bytes.
struct CodeImage {
    struct Segment {
        uint64_t address;
        std::string_view bytes;
        /// Position-independent code has addresses only where the loader can write.
        bool may_have_addresses = true;
    };

    std::vector<Segment> segments;
    /// Sorted.
    std::vector<Range> code;
    /// Runs of instructions that belong together: functions, and the parts that compilers set aside as cold.
    /// Sorted, and apart from each other.
    std::vector<Range> regions;
    /// Where symbols and exceptions lead.
    std::vector<uint64_t> entries;
    /// The address that the loader puts in a word, by the word's own.
    std::map<uint64_t, uint64_t> relocations;
    /// The name of another library's symbol, by the word that gets its address.
    std::map<uint64_t, std::string_view> imports;
    /// Of .eh_frame_hdr; 0 if there is none.
    uint64_t unwind_index = 0;

    /// Null if the file has nothing there.
    const Segment* segment_at(uint64_t address) const;
    /// Up to the end of the segment.
    std::string_view bytes_at(uint64_t address) const;
    /// As the loader leaves it; 0 if there is none.
    uint64_t word_at(uint64_t address) const;
    bool is_code(uint64_t address) const;
    /// Null if there is none.
    const Range* region_at(uint64_t address) const;

    /// Nothing where no unwind table covers the instruction.
    std::optional<unwinding::FrameRule> rule_at(uint64_t address) const;
    /// Whether the stack pointer may be at the return address there, as it is when a function starts.
    bool may_be_frameless(uint64_t address) const;
};

/// Null if none of the sorted ranges has the address.
const Range* find_range(std::span<const Range> ranges, uint64_t address);

}  // namespace furrow::patching
