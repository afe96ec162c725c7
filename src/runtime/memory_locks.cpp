#include "runtime/memory_locks.hpp"

#include <sys/resource.h>

#include "runtime/tracer.hpp"

namespace furrow::runtime {
namespace {

/// Calls `visit(start, size)` for each mapping that is not a lane.
template <typename Visit>
void for_each_own_mapping(Tracer& tracer, const Vector<char>& maps, Visit visit) noexcept {
    for (const char* line = maps.begin(); line < maps.end(); line += std::strlen(line) + 1) {
        char* rest = nullptr;
        const uintptr_t start = std::strtoul(line, &rest, 16);
        const uintptr_t end = *rest == '-' ? std::strtoul(rest + 1, nullptr, 16) : start;
        bool is_lane = false;
        tracer.for_each_lane_map([&](const shm::LaneMap& map) { is_lane = is_lane || map.contains(start); });
        if (!is_lane) visit(reinterpret_cast<void*>(start), end - start);
    }
}

/// The kernel refuses MCL_CURRENT if all mappings together exceed the limit. This does its work without the
/// lanes.
bool lock_one_by_one(Tracer& tracer, int flags) noexcept {
    rlimit limit{};
    const Vector<char> maps = read_memory_map();
    size_t total = 0;
    for_each_own_mapping(tracer, maps, [&](void* /*start*/, size_t size) { total += size; });
    if (total == 0 || getrlimit(RLIMIT_MEMLOCK, &limit) != 0 || total > limit.rlim_cur) return false;
    // Like mlockall(), this passes over what cannot be made resident.
    for_each_own_mapping(tracer, maps, [flags](void* start, size_t size) {
        mlock2(start, size, (flags & MCL_ONFAULT) != 0 ? MLOCK_ONFAULT : 0);
    });
    return true;
}

}  // namespace

int lock_all_but_buffers(int flags, int (*lock_all)(int)) noexcept {
    int result = lock_all(flags);
    if ((flags & MCL_CURRENT) == 0 || LockedTracer::would_deadlock() || !os::may_make(os::Calls::locking))
        return result;
    const bool is_over_limit = result != 0 && errno == ENOMEM;
    const LockedTracer tracer;
    if (is_over_limit && tracer->has_sessions() && lock_one_by_one(*tracer, flags))
        result = (flags & MCL_FUTURE) != 0 ? lock_all(flags & ~MCL_CURRENT) : 0;
    tracer->for_each_lane_map([](const shm::LaneMap& map) { map.unlock(); });
    return result;
}

}  // namespace furrow::runtime
