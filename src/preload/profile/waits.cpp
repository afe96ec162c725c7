#include "preload/profile/waits.hpp"

#include "preload/profile/descriptor_names.hpp"
#include "preload/profile/timers.hpp"

namespace furrow::shm {
FURROW_ENUM(Awaited, other, mutex, rwlock, semaphore, condition, barrier, futex, file, poll, sleep, thread,
            child, signal, page_fault);
}  // namespace furrow::shm

namespace furrow::preload {
namespace {

constinit StackEvent<Awaited, uint64_t, Address, pid_t, uint8_t> waited{
    "furrow_profile:wait", "kind\0duration_ns\0object\0owner\0timed_out"};
/// It comes just before the wait that it belongs to.
constinit Event<const char*> target_named{"furrow_profile:target", "name"};
constinit StackEvent<Address> woke{"furrow_profile:wake", "object"};

constinit const link_map* runtime_library = nullptr;

[[gnu::constructor]] void load_waits() {
    const runtime::TracersWork work;
    const os::ErrnoGuard keep_errno;
    runtime_library = library_of(reinterpret_cast<const void*>(&furrow_now));
    prepare_unwinding();
    announce(waited, target_named, woke);
}

/// The library's own waits, as for the collector, may be in the middle of an event.
bool is_tracers(const Frame& caller) noexcept {
    return furrow_adapter_is_at_work ||
           library_of(reinterpret_cast<const void*>(caller.return_address)) == runtime_library;
}

[[gnu::noinline]] void name_descriptor(Address place, int descriptor) noexcept {
    DescriptorName name;
    if (furrow_adapter_may_profile() && read_name(descriptor, name)) target_named(place, name.data());
}

// Not inlined, so that their buffers are not on the stack together.
[[gnu::noinline]] void name_target(Address place, const char* name) noexcept { target_named(place, name); }

[[gnu::noinline]] void write_wait(const Frame& caller, const Wait& wait, uint64_t duration) noexcept {
    waited(caller, wait.kind, duration, wait.object, wait.owner, wait.has_timed_out);
}

}  // namespace

uint64_t begin_wait() noexcept { return waited.is_on() ? furrow_now() : 0; }

void record_wait(const Frame& caller, const Wait& wait, uint64_t duration) noexcept {
    const os::ErrnoGuard keep_errno;
    if (is_tracers(caller)) return;
    const uint64_t end = furrow_now();
    const auto place = reinterpret_cast<Address>(caller.return_address);
    if (wait.descriptor >= 0) name_descriptor(place, wait.descriptor);
    if (wait.name != nullptr) name_target(place, wait.name);
    // Readers count back from the event's time.
    write_wait(caller, wait, duration + (furrow_now() - end));
    record_usage();
}

void record_wake(const Frame& caller, const void* object) noexcept {
    if (!is_tracers(caller)) woke(caller, object);
}

}  // namespace furrow::preload
