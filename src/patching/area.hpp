#pragma once

#include "patching/object_plan.hpp"

namespace furrow::patching {

/// Where things are in a process.
struct Placement {
    /// What the loader has added to the addresses of the executable or library, and where that lies then.
    uint64_t bias;
    Range object;
    uint64_t hook;
    /// Of the area, at the start of a page.
    uint64_t address;
};

/// An area as shm/hooks.hpp describes it, with addresses of the process. Its key is not set.
struct Area {
    shm::hooks::AreaHeader header;
    /// Whole pages.
    std::string bytes;
    /// For each of the plan's patches, and then one list for the semaphores.
    std::vector<std::vector<shm::hooks::Change>> changes;
    /// As in Trampolines.
    std::map<uint64_t, uint64_t> copies;
};

/// `marks` stand in for the plan's. The size does not depend on the placement. Throws an Error if the area is
/// out of the code's reach.
Area build_area(const ObjectPlan& plan, const std::map<uint64_t, uint8_t>& marks, const Placement& placement);

}  // namespace furrow::patching
