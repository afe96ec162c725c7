// What `furrow record --pid` has one of the program's threads call, once it has loaded this library.

#include <dlfcn.h>
#include <link.h>

#include "preload/hooks/recorder_link.hpp"
#include "runtime/for_helpers.hpp"

using namespace furrow;

/// Null until the helper for memory is loaded.
static void (*set_sampling)(uint64_t mean_bytes) = nullptr;

#pragma GCC visibility push(default)
extern "C" {

/// Loads a helper, and puts it in front of the program's calls. Returns null, or the loader's complaint.
const char* furrow_hooks_load(const char* path) {
    const runtime::TracersWork work;
    const runtime::UnaskedLoading unasked;
    void* const helper = dlopen(path, RTLD_NOW);
    if (helper == nullptr) return dlerror();
    if (void* const set = dlsym(helper, "furrow_memory_set_sampling")) {
        set_sampling = reinterpret_cast<decltype(set_sampling)>(set);
        // That makes it forget the way to the allocator, which the detours are about to change.
        set_sampling(0);
        furrow_adapter_offer_resident_memory();
    }
    while (dlerror() != nullptr) continue;
    // glibc's handle is the library's link map.
    furrow_adapter_resume_takeovers(static_cast<const link_map*>(helper)->l_ld);
    return nullptr;
}

/// `sessions` is as FURROW_SESSION, and the socket is in `session_folder`. Returns 0 if the processor cannot
/// run hooks.
uint64_t furrow_hooks_attach(const char* session_folder, const char* sessions) {
    const runtime::TracersWork work;
    if (!preload::hooks::choose_recorder(session_folder)) return 0;
    furrow_adapter_attach(sessions);
    return 1;
}

/// Once the areas are active.
void furrow_hooks_sample_memory(uint64_t mean_bytes) {
    const runtime::TracersWork work;
    const runtime::UnaskedLoading unasked;
    if (set_sampling != nullptr) set_sampling(mean_bytes);
}

/// Also ends what a recorder has left that was killed.
void furrow_hooks_detach() {
    const runtime::TracersWork work;
    preload::hooks::choose_recorder(nullptr);
    // In this order, so that no block is recorded whose release would not be.
    furrow_adapter_attach(nullptr);
    furrow_adapter_suspend_takeovers();
}
}
#pragma GCC visibility pop
