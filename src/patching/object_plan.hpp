#pragma once

#include <set>

#include "patching/region_patch.hpp"

namespace furrow::patching {

/// The hooks that are wanted in one executable or library.
struct Wishes {
    struct Point {
        /// For a hook at the start of a function, its address is the function's.
        Hook hook;
        /// For messages.
        std::string name;
        /// Of a probe; 0 for none.
        uint64_t semaphore = 0;
    };

    /// An entry brings the hooks that end its calls.
    std::vector<Point> points;
    /// Functions that another library's traced ones jump to. They only get hooks that end calls.
    std::set<uint64_t> jumped_to;
    /// Of functions that report their calls themselves.
    std::map<uint64_t, uint8_t> marks;
    /// What all hooks get.
    uint8_t common_marks = 0;
    /// Functions that call the hooks of -finstrument-functions get no others.
    bool spares_instrumented = false;
};

struct Omission {
    std::string name;
    /// A clause about "it".
    std::string_view reason;
};

struct ObjectPlan {
    std::vector<RegionPatch> patches;
    /// shm::hooks::Marks, by address.
    std::map<uint64_t, uint8_t> marks;
    std::set<uint64_t> semaphores;
    /// The other libraries' functions that traced ones jump to, each with where that jump leads until the
    /// loader has bound it.
    std::map<std::string, uint64_t, std::less<>> imports;
    std::vector<Omission> omissions;
};

ObjectPlan plan_object(const CodeImage& image, const References& references, const Wishes& wishes);

}  // namespace furrow::patching
