#pragma once

#include "patching/assembler.hpp"
#include "patching/region_patch.hpp"

namespace furrow::patching {

/// From `address` on, a thread in a trampoline is to an unwinder as if it were at `original`, with a stack
/// pointer that is higher by `stack_offset`.
struct UnwindRow {
    uint64_t address;
    uint64_t original;
    uint32_t stack_offset;
};

/// Addresses are those of the process.
struct Trampolines {
    struct HookCall {
        const Hook* hook;
        /// Where the call returns to. The instruction there still lacks the distance to the Site.
        uint64_t return_address;
    };

    std::vector<HookCall> hook_calls;
    /// Each address follows a jump that still lacks the distance to its Detour.
    std::vector<HookCall> detours;
    /// For each region. The last row only marks the end.
    std::vector<std::vector<UnwindRow>> unwind_rows;
    /// For each region.
    std::vector<std::vector<shm::hooks::Change>> changes;
    /// Where a thread has to go on that is at a moved instruction as the changes are made.
    std::map<uint64_t, uint64_t> copies;
};

/// `bias` is what the loader has added to the patches' addresses. The word at `hook_pointer` leads to the
/// hook. Throws an Error if something is out of reach.
Trampolines write_trampolines(Assembler& code, std::span<const RegionPatch> patches, uint64_t bias,
                              uint64_t hook_pointer);

}  // namespace furrow::patching
