#include "preload/hooks/recorder_link.hpp"

#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <pthread.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <algorithm>
#include <csignal>
#include <cstdio>
#include <span>

#include "os/descriptor.hpp"
#include "os/errno_guard.hpp"
#include "os/sandbox.hpp"
#include "os/valgrind.hpp"
#include "preload/hooks/areas.hpp"
#include "preload/hooks/events.hpp"
#include "preload/hooks/open_calls.hpp"
#include "runtime/adapters.hpp"
#include "runtime/for_helpers.hpp"
#include "shm/run_directory.hpp"

namespace furrow::preload::hooks {

constinit Guest guest{};
/// The name by which a recorder that attaches finds it.
extern "C" [[gnu::alias("_ZN6furrow7preload5hooks5guestE")]] FURROW_VISIBLE Guest furrow_hooks_guest;

namespace {

constexpr size_t max_objects = 8192;

// The loader's lock for its list guards these. The former list is the other of the two.
constinit LoadedObject lists[2][max_objects]{};
constinit unsigned listings = 0;
/// From the second listing on, each object has been listed before the loader has run any of its code.
constinit unsigned listings_by_recorder = 0;

constinit shm::RunPath session_folder{};

std::span<LoadedObject> listed_objects() noexcept { return {lists[listings % 2], guest.objects.count}; }

template <typename Visit>
void for_each_object(Visit visit) noexcept {
    dl_iterate_phdr(
        [](dl_phdr_info* info, size_t /*size*/, void* data) { return (*static_cast<Visit*>(data))(*info); },
        &visit);
}

/// Returns whether any is new. Until the recorder has seen an object, that stays new.
bool list_objects(bool is_for_recorder) noexcept {
    // The lock is recursive. The outer call holds it for all of this.
    for_each_object([&](const dl_phdr_info& /*first*/) {
        const std::span<LoadedObject> former = listed_objects();
        LoadedObject* const list = lists[++listings % 2];
        size_t count = 0;
        // The loader appends, so the two lists have the same order.
        auto next = former.begin();
        for_each_object([&](const dl_phdr_info& info) {
            const std::span segments(info.dlpi_phdr, info.dlpi_phnum);
            const auto first = std::ranges::find(segments, Elf64_Word{PT_LOAD}, &Elf64_Phdr::p_type);
            if (first == segments.end()) return 0;
            const uint64_t start = info.dlpi_addr + first->p_vaddr;
            const auto known = std::ranges::find(next, former.end(), start, &LoadedObject::first_segment);
            if (known != former.end()) {
                for (; next != known; ++next) deactivate_areas_of(next->first_segment);
                ++next;
            }
            list[count++] = {info.dlpi_addr, start, known == former.end() ? 1U : known->is_new & 2U};
            return count == max_objects ? 1 : 0;
        });
        for (; next != former.end(); ++next) deactivate_areas_of(next->first_segment);
        // 2 is new and not yet shown, and 1 is new as it is shown.
        for (LoadedObject& object : std::span(list, count)) {
            if (object.is_new != 0) object.is_new = is_for_recorder ? 1 : 2;
        }
        guest.objects = {reinterpret_cast<uintptr_t>(list), count};
        return 1;
    });
    return std::ranges::any_of(listed_objects(), &LoadedObject::is_new);
}

void complain(const char* reason) noexcept {
    char message[512];
    std::snprintf(message, sizeof message, "calls and probes of %.100s are missing: %s",
                  program_invocation_short_name, reason);
    furrow_adapter_notify(message);
}

/// By way of /proc, since the folder's path may be too long for a socket's.
os::Descriptor connect_to_recorder() noexcept {
    const os::Descriptor folder(open(session_folder.text, O_PATH | O_DIRECTORY | O_CLOEXEC));
    os::Descriptor link(folder ? socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0) : -1);
    sockaddr_un address{AF_UNIX, {}};
    std::snprintf(address.sun_path, sizeof address.sun_path, "/proc/thread-self/fd/%d/%s", folder.get(),
                  socket_name);
    const bool is_connected =
        link &&
        TEMP_FAILURE_RETRY(connect(link.get(), reinterpret_cast<sockaddr*>(&address), sizeof address)) == 0;
    return is_connected ? std::move(link) : os::Descriptor();
}

/// Waits while the recorder patches, or until it dies. No signal handler may run code meanwhile.
void serve_recorder(bool is_from_loader) noexcept {
    if (furrow_adapter_is_in_sandbox() || !furrow_adapter_may_make(os::bit_of(os::Calls::patching)))
        return complain("it has loaded a library under a seccomp filter");
    sigset_t all_signals;
    sigset_t own_signals;
    sigfillset(&all_signals);
    int cancel_state = 0;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    pthread_sigmask(SIG_SETMASK, &all_signals, &own_signals);
    if (const os::Descriptor link = connect_to_recorder()) {
        guest.are_new_objects_idle = is_from_loader && listings_by_recorder >= 2;
        uint64_t answer = reinterpret_cast<uintptr_t>(&guest);
        Command command{};
        while (TEMP_FAILURE_RETRY(send(link.get(), &answer, sizeof answer, MSG_NOSIGNAL)) == sizeof answer &&
               TEMP_FAILURE_RETRY(recv(link.get(), &command, sizeof command, 0)) == sizeof command)
            answer = furrow_hooks_run(command.action, command.operands[0], command.operands[1],
                                      command.operands[2]);
        guest.are_new_objects_idle = 0;
    } else if (errno != ECONNREFUSED) {
        complain("it cannot connect to the recorder");
    }
    pthread_sigmask(SIG_SETMASK, &own_signals, nullptr);
    pthread_setcancelstate(cancel_state, nullptr);
}

[[gnu::constructor]] void load_hooks() {
    const runtime::TracersWork work;
    const os::ErrnoGuard keep_errno;
    guest.version = version;
    guest.hook = reinterpret_cast<uintptr_t>(&furrow_hook);
    guest.areas.address = reinterpret_cast<uintptr_t>(area_entries);
    offer_open_calls();
    const char* folder = shm::setting("FURROW_HOOKS");
    if (folder == nullptr) return;
    guest.is_preloaded = 1;
    if (os::is_under_valgrind()) return complain("it runs under Valgrind");
    if (!choose_recorder(folder)) return complain("the processor lacks XSAVE");
    serve_recorder(false);
}

/// The calls that lead to exit() never return.
[[gnu::destructor]] void unload_hooks() {
    const runtime::TracersWork work;
    const uint64_t now = furrow_now();
    if (thread_state.epoch == settings.epoch) write_late_entries(now - std::min(now, settings.min_duration));
}

}  // namespace

bool choose_recorder(const char* folder) noexcept {
    session_folder.assign({folder != nullptr ? folder : ""});
    if (folder == nullptr) return true;
    if (!prepare_machine()) return false;
    for_each_object([](const dl_phdr_info& /*first*/) {
        guest.objects.count = listings_by_recorder = 0;
        return 1;
    });
    guest.epoch = ++settings.epoch;
    // A pthread_t is the thread pointer.
    guest.running_calls = reinterpret_cast<uintptr_t>(&thread_state.running) - pthread_self();
    if (void* const vdso = dlopen("linux-vdso.so.1", RTLD_LAZY | RTLD_NOLOAD))
        settings.read_clock = reinterpret_cast<decltype(settings.read_clock)>(
            dlvsym(vdso, "__vdso_clock_gettime", "LINUX_2.6"));
    offer_unwind_tables();
    return true;
}

void follow_loader() noexcept {
    if (_r_debug.r_state != r_debug::RT_CONSISTENT || session_folder.text[0] == '\0') return;
    // Before any call in the new code is recorded, so that readers know whose it is.
    if (!furrow_adapter_is_at_work) furrow_adapter_update_libraries(reinterpret_cast<void*>(_r_debug.r_brk));
    const runtime::TracersWork work;
    if (list_objects(false)) serve_recorder(true);
}

}  // namespace furrow::preload::hooks

uint64_t furrow_hooks_run(uint64_t action, uint64_t first, uint64_t second, uint64_t third) {
    using namespace furrow::preload::hooks;
    const furrow::runtime::TracersWork work;
    const furrow::runtime::UnaskedLoading unasked;
    switch (action) {
        case Command::set_limits:
            settings.min_duration = first;
            settings.max_depth = static_cast<uint32_t>(second);
            settings.has_under = third != 0;
            announce_call_events();
            if (guest.is_preloaded != 0) announce_fiber_events();
            return 0;
        case Command::list_objects:
            list_objects(true);
            ++listings_by_recorder;
            return reinterpret_cast<uintptr_t>(&guest);
        case Command::map_area: return static_cast<uint64_t>(map_area(first, second, third));
        case Command::activate_area: return static_cast<uint64_t>(activate_area(first));
        default: return EINVAL;
    }
}
