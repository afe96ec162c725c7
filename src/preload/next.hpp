#pragma once

#include <dlfcn.h>
#include <link.h>

#include <atomic>
#include <type_traits>

#include "os/newer_names.hpp"
#include "preload/found_object.hpp"
#include "runtime/for_helpers.hpp"

namespace furrow::preload {

/// Null if the address is in no library, nor in the program.
inline const link_map* library_of(const void* address) noexcept { return object_at(address).library; }

/// The version of the functions of condition variables. On x86-64 libc also has an older one.
#if defined(__x86_64__)
inline constexpr const char* condition_version = "GLIBC_2.3.2";
#else
inline constexpr const char* condition_version = nullptr;
#endif

template <typename Signature>
class Next;

/// The function that a helper's own of that name stands in front of. It is found at the first call, which may
/// come before any constructor.
template <typename Result, typename... Arguments>
class Next<Result(Arguments...)> {
public:
    using Function = Result (*)(Arguments...);

    /// Of a function with several versions, dlsym() gave the oldest before glibc 2.36.
    constexpr explicit Next(const char* name, const char* version = nullptr)
        : name_(name), version_(version) {}

    /// Null if there is none. Relaxed: every thread finds the same address.
    Function find() noexcept {
        void* function = function_.load(std::memory_order_relaxed);
        if (function == nullptr) [[unlikely]]
            function_.store(function = look_up(), std::memory_order_relaxed);
        return reinterpret_cast<Function>(function);
    }

    /// The next call looks again.
    void forget() noexcept { function_.store(nullptr, std::memory_order_relaxed); }

    Result operator()(Arguments... arguments) { return find()(arguments...); }

    /// Without a `replacement`, the helper's export of this name is that.
    furrow_takeover takeover(Function replacement = nullptr) noexcept {
        return {name_, reinterpret_cast<void*>(find()), reinterpret_cast<void*>(replacement), &function_};
    }

private:
    /// Before glibc 2.34 dlsym() calls calloc(), even in the search for that, and does without the
    /// block if it gets none. No second thread can start before calloc() has been found.
    [[gnu::noinline]] void* look_up() noexcept {
        if constexpr (std::is_same_v<Function, void* (*)(size_t, size_t)>) {
            const Function refuse = [](size_t, size_t) -> void* { return nullptr; };
            if (std::strcmp(name_, "calloc") == 0)
                function_.store(reinterpret_cast<void*>(refuse), std::memory_order_relaxed);
        }
        void* const next = dlsym(RTLD_NEXT, name_);
        // A helper that comes late is in no library's way. The program calls the first, which may be
        // jemalloc's. Its own address for a function may be a stub that leads back here.
        if (void* const first = furrow_adapter_is_loading_unasked ? dlsym(RTLD_DEFAULT, name_) : nullptr) {
            const link_map* library = library_of(first);
            if (library != nullptr && library->l_prev != nullptr && library != library_of(next) &&
                library != library_of(this))
                return first;
        }
        void* const versioned = version_ != nullptr ? dlvsym(RTLD_NEXT, name_, version_) : nullptr;
        if (versioned == next) return next;
        // dlvsym() passes over a library in between, such as ThreadSanitizer.
        Dl_info first{}, second{};
        const bool is_same_library = versioned != nullptr && dladdr(next, &first) != 0 &&
                                     dladdr(versioned, &second) != 0 && first.dli_fbase == second.dli_fbase;
        return is_same_library ? versioned : next;
    }

    const char* name_;
    const char* version_;
    std::atomic<void*> function_{nullptr};
};

/// Early, because a later dlsym() would make dlerror() forget the program's own failure.
template <typename... Functions>
[[gnu::noinline]] void find_all(Functions&... functions) noexcept {
    (functions.find(), ...);
}

/// See furrow_adapter_take_over(). It is static, so that its address is in the helper that calls it.
template <size_t count>
static void take_over(const furrow_takeover (&list)[count]) noexcept {
    static_assert(count <= furrow_longest_takeover);
    furrow_adapter_take_over(reinterpret_cast<const void*>(&take_over<count>), list, count);
    // The second call frees the text of a failure, which the program's next dlsym() would do in plain sight.
    while (dlerror() != nullptr) continue;
}

}  // namespace furrow::preload
