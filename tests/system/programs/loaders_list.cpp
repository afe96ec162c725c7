// Compares the helpers' search for an older glibc with the loader's own, while another thread opens and
// closes a library. The arguments are a library that stays, and that one.
#include <dlfcn.h>

#include <atomic>
#include <cstdio>
#include <thread>

#include "preload/found_object.hpp"

using namespace furrow::preload;

static bool agrees(const void* address) {
    const FoundObject expected = object_at(address);
    FoundObject found;
    loaders_list::search(reinterpret_cast<uintptr_t>(address), found);
    if (found.library == expected.library && found.start == expected.start &&
        found.unwind_index == expected.unwind_index && (found.library == nullptr || address < found.end))
        return true;
    std::fprintf(stderr, "%p is in %p, not in %p\n", address, expected.start, found.start);
    return false;
}

int main(int /*count*/, char** arguments) {
    static std::atomic<bool> is_done;
    link_map* opened = nullptr;
    if (dlinfo(dlopen(arguments[1], RTLD_NOW), RTLD_DI_LINKMAP, &opened) != 0) return 2;
    std::thread changer([&] {
        for (int round = 0; round < 2000; ++round) dlclose(dlopen(arguments[2], RTLD_NOW));
        is_done = true;
    });
    const void* const addresses[] = {reinterpret_cast<void*>(agrees),
                                     &is_done,
                                     dlsym(RTLD_DEFAULT, "puts"),
                                     reinterpret_cast<void*>(_r_debug.r_brk),
                                     reinterpret_cast<void*>(getauxval(AT_SYSINFO_EHDR)),
                                     opened->l_ld,
                                     opened,
                                     &opened,
                                     nullptr};
    bool is_right = true;
    do {
        is_right = std::ranges::all_of(addresses, agrees);
    } while (is_right && !is_done);
    changer.join();
    return is_right ? 0 : 1;
}
