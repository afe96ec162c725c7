#include "runtime/static/watchers.hpp"

#include <cstring>

namespace furrow::runtime {
namespace {

// Written once, before the program's constructors can start a thread.
constinit Redirection watchers[96]{};

}  // namespace

void keep_for_static_program(std::span<const Redirection> redirections) noexcept {
    std::copy_n(redirections.begin(), std::min(redirections.size(), std::size(watchers)), watchers);
}

Function find_watcher(const char* name, Function plain) noexcept {
    for (const Redirection& each : watchers) {
        if (each.name == nullptr || std::strcmp(each.name, name) != 0) continue;
        // Relaxed: threads that race here store the same value.
        __atomic_store_n(each.original, reinterpret_cast<void*>(plain), __ATOMIC_RELAXED);
        return reinterpret_cast<Function>(each.replacement);
    }
    return nullptr;
}

}  // namespace furrow::runtime
