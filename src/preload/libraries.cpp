// liblttng-ust-dl.so: dlopen(), dlmopen() and dlclose(), and the libraries that they bring and take.
//
// The loader searches the RUNPATH of whoever it would return to. So where there is a search, the helper jumps
// to it and is not there when it returns. It hears of the result through __gmon_start__(), which the start-up
// code of every library calls before its constructors.

#include <link.h>
#include <unistd.h>

#include <climits>
#include <cstring>
#include <string_view>

#include "os/errno_guard.hpp"
#include "preload/next.hpp"
#include "runtime/for_helpers.hpp"

#if __has_cpp_attribute(clang::musttail)
#define FURROW_JUMP [[clang::musttail]] return
#else
// This file is always built with the optimization that makes it one.
#define FURROW_JUMP return
#endif

using namespace furrow::preload;

const bool furrow_helper_follows_libraries = true;

namespace {

constinit Next<void*(const char*, int)> next_dlopen{"dlopen"};
constinit Next<void*(Lmid_t, const char*, int)> next_dlmopen{"dlmopen"};
constinit Next<int(void*)> next_dlclose{"dlclose"};

/// The thread's last call that was left to the loader, until its library is seen.
struct Search {
    /// Null if there is none.
    const void* caller;
    int flags;
    bool is_dlmopen;
    Lmid_t name_space;
    char file[NAME_MAX + 1];
};
constinit thread_local Search search [[gnu::tls_model("initial-exec")]] = {};

std::string_view last_part(const char* path) noexcept {
    const char* slash = std::strrchr(path, '/');
    return slash != nullptr ? slash + 1 : path;
}

/// Calls `action(counts)` with the loader's lists locked.
template <typename Action>
void with_loaders_lock(Action action) noexcept {
    const auto run = [](dl_phdr_info* first, size_t /*size*/, void* data) {
        (*static_cast<Action*>(data))(*first);
        return 1;
    };
    dl_iterate_phdr(run, &action);
}

/// glibc's r_debug_extended, which it has since 2.35.
struct NameSpace {
    r_debug base;
    const NameSpace* next;
};

/// The longer structure is there from version 2 on, whatever size the header gives the symbol.
const NameSpace* first_name_space() noexcept {
    const auto* list = reinterpret_cast<const NameSpace*>(&_r_debug);
    asm("" : "+r"(list));
    return list;
}

const NameSpace* name_space_after(const NameSpace& list) noexcept {
    return list.base.r_version >= 2 ? list.next : nullptr;
}

/// Calls `visit(library, name_space)` for each, with the loader's lists locked.
template <typename Visit>
void for_each_library(Visit visit) noexcept {
    with_loaders_lock([&](const dl_phdr_info& /*counts*/) {
        Lmid_t name_space = LM_ID_BASE;
        for (auto* list = first_name_space(); list != nullptr; list = name_space_after(*list), ++name_space) {
            for (const link_map* library = list->base.r_map; library != nullptr; library = library->l_next)
                visit(*library, name_space);
        }
    });
}

/// How far the runtime has been told of the loader's list. The loader's lock guards it.
struct Told {
    uint64_t additions;
    uint64_t removals;
    /// The loader adds at the end, so only those after it are new. Null if it may have been removed.
    const link_map* last;
};
constinit Told told{};

/// Tells the runtime what has changed, which takes no look at the libraries that have stayed.
void update_libraries(const void* caller) noexcept {
    with_loaders_lock([caller](const dl_phdr_info& counts) {
        const bool has_additions = counts.dlpi_adds != told.additions;
        const bool has_removals = std::exchange(told.removals, counts.dlpi_subs) != counts.dlpi_subs;
        if (!has_additions && !has_removals) return;
        if (name_space_after(*first_name_space()) != nullptr) {
            told = {counts.dlpi_adds, counts.dlpi_subs, nullptr};
            return furrow_adapter_update_libraries(caller);
        }
        if (has_removals) {
            told.last = nullptr;
            furrow_adapter_note_unloaded([](const void* base) { return object_at(base).start == base; },
                                         caller);
        }
        const link_map* library = told.last != nullptr ? told.last->l_next : first_name_space()->base.r_map;
        for (; library != nullptr; told.last = library, library = library->l_next) {
            if (!has_additions) continue;
            const void* base = object_at(library->l_ld).start;
            // Another thread is still loading it, and will come here.
            if (base == nullptr) return;
            furrow_adapter_note_loaded(base, library->l_name, caller);
        }
        told.additions = counts.dlpi_adds;
    });
}

void note_opened(const link_map& library, int flags, const Lmid_t* name_space, const void* caller) noexcept {
    if (const void* base = object_at(library.l_ld).start)
        furrow_adapter_note_opened(base, library.l_name, flags, name_space, caller);
}

void look_for_result() noexcept {
    if (search.caller == nullptr || furrow_adapter_is_at_work) return;
    // The lock is recursive. The outer one keeps the library loaded until it has been described.
    with_loaders_lock([](const dl_phdr_info& /*counts*/) {
        const link_map* found = nullptr;
        Lmid_t found_in = LM_ID_BASE;
        for_each_library([&](const link_map& library, Lmid_t name_space) {
            const bool is_there =
                search.name_space == LM_ID_NEWLM ? name_space != LM_ID_BASE : name_space == search.name_space;
            if (!is_there || last_part(library.l_name) != search.file) return;
            found = &library;
            found_in = name_space;
        });
        if (found != nullptr && object_at(found->l_ld).start != nullptr)
            note_opened(*found, search.flags, search.is_dlmopen ? &found_in : nullptr,
                        std::exchange(search.caller, nullptr));
    });
}

/// The first chance for a library in another namespace, or without the usual start-up code.
void settle() noexcept {
    const void* caller = search.caller;
    if (caller == nullptr || furrow_adapter_is_at_work) return;
    look_for_result();
    search.caller = nullptr;
    update_libraries(caller);
}

/// Returns whether the loader needs to see the real caller.
[[gnu::noinline]] bool leave_to_loader(const char* name, int flags, bool is_dlmopen, Lmid_t name_space,
                                       const void* caller) noexcept {
    if (name == nullptr) return true;
    const furrow::os::ErrnoGuard keep_errno;
    settle();
    if (std::strchr(name, '/') != nullptr && std::strchr(name, '$') == nullptr) return false;
    if (furrow_adapter_is_at_work) return true;
    search = {caller, flags, is_dlmopen, name_space, {}};
    std::strncpy(search.file, last_part(name).data(), NAME_MAX);
    // It may be loaded already.
    if (name_space != LM_ID_NEWLM) look_for_result();
    return true;
}

[[gnu::noinline]] void* report(void* handle, int flags, bool is_dlmopen, const void* caller) noexcept {
    const furrow::os::ErrnoGuard keep_errno;
    link_map* library = nullptr;
    Lmid_t name_space = LM_ID_BASE;
    // Not after a failure: dlinfo() would forget its cause.
    if (handle != nullptr && !furrow_adapter_is_at_work && dlinfo(handle, RTLD_DI_LINKMAP, &library) == 0 &&
        dlinfo(handle, RTLD_DI_LMID, &name_space) == 0) {
        note_opened(*library, flags, is_dlmopen ? &name_space : nullptr, caller);
    }
    update_libraries(caller);
    return handle;
}

/// A preloaded library's constructor comes after those of the program's libraries, unless it is opened. The
/// C++ library's comes before, since the memory that it reserves for exceptions is no leak, and so does the
/// runtime's.
void start_helpers(const link_map* starting) noexcept {
    static constexpr std::string_view names[] = {"libstdc++.so",
                                                 "libfurrow.so",
                                                 "liblttng-ust-libc-wrapper.so",
                                                 "liblttng-ust-cyg-profile",
                                                 "liblttng-ust-pthread-wrapper.so",
                                                 "libfurrow-hooks.so",
                                                 "libfurrow-limited-functions.so"};
    // The loader's lock guards it, or else the process is only starting.
    static constinit bool has_started = false;
    if (has_started || starting == nullptr || last_part(starting->l_name).starts_with(names[0]) ||
        last_part(starting->l_name).starts_with(names[1]))
        return;
    has_started = true;
    const furrow::runtime::TracersWork work;
    find_all(next_dlopen, next_dlmopen, next_dlclose);
    for (const std::string_view name : names) {
        const char* path = nullptr;
        for_each_library([&](const link_map& library, Lmid_t /*name_space*/) {
            if (last_part(library.l_name).starts_with(name)) path = library.l_name;
        });
        if (path != nullptr) next_dlopen(path, RTLD_LAZY | RTLD_NOLOAD);
    }
}

/// A library that does not depend on libc may start before it. A dlopen() would then have libc start with no
/// arguments and no environment. libc sets `environ` when it starts, and a program may clear it only later.
bool is_libc_ready() noexcept {
    // Relaxed: it is set before there is a second thread.
    static constinit std::atomic<bool> is_ready{false};
    if (environ != nullptr) is_ready.store(true, std::memory_order_relaxed);
    return is_ready.load(std::memory_order_relaxed);
}

[[gnu::destructor]] void unload() { settle(); }

}  // namespace

#pragma GCC visibility push(default)
extern "C" {

void __gmon_start__() noexcept {
    if (!is_libc_ready()) return;
    const furrow::os::ErrnoGuard keep_errno;
    const void* caller = search.caller != nullptr ? search.caller : __builtin_return_address(0);
    start_helpers(object_at(__builtin_return_address(0)).library);
    look_for_result();
    update_libraries(caller);
}

void* dlopen(const char* name, int flags) noexcept {
    const auto next = next_dlopen.find();
    const void* caller = __builtin_return_address(0);
    if (leave_to_loader(name, flags, false, LM_ID_BASE, caller)) FURROW_JUMP next(name, flags);
    return report(next(name, flags), flags, false, caller);
}

void* dlmopen(Lmid_t name_space, const char* name, int flags) noexcept {
    const auto next = next_dlmopen.find();
    const void* caller = __builtin_return_address(0);
    if (leave_to_loader(name, flags, true, name_space, caller)) FURROW_JUMP next(name_space, name, flags);
    return report(next(name_space, name, flags), flags, true, caller);
}

int dlclose(void* handle) noexcept {
    const void* caller = __builtin_return_address(0);
    settle();
    if (link_map* library = nullptr;
        !furrow_adapter_is_at_work && dlinfo(handle, RTLD_DI_LINKMAP, &library) == 0)
        furrow_adapter_note_closed(object_at(library->l_ld).start, caller);
    const int result = next_dlclose(handle);
    update_libraries(caller);
    return result;
}
}
#pragma GCC visibility pop
