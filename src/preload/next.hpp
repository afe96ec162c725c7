#pragma once

#include <dlfcn.h>

#include <atomic>

namespace furrow::preload {

/// The function that a helper's own of that name stands in front of. It is found at the first call, which may
/// come before any constructor.
template <typename... Arguments>
class Next {
public:
    constexpr explicit Next(const char* name) : name_(name) {}

    /// Relaxed: every thread finds the same address.
    int operator()(Arguments... arguments) {
        void* function = function_.load(std::memory_order_relaxed);
        if (function == nullptr) [[unlikely]]
            function_.store(function = dlsym(RTLD_NEXT, name_), std::memory_order_relaxed);
        return reinterpret_cast<int (*)(Arguments...)>(function)(arguments...);
    }

private:
    const char* name_;
    std::atomic<void*> function_{nullptr};
};

}  // namespace furrow::preload
