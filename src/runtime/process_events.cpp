#include "runtime/process_events.hpp"

#include <fcntl.h>
#include <furrow/detail/serialize.h>

#include <cstdio>

#include "os/newer_names.hpp"
#include "runtime/facts.hpp"
#include "runtime/for_helpers.hpp"
#include "runtime/proc_files.hpp"
#include "runtime/process_event.hpp"
#include "runtime/resident_memory.hpp"
#include "runtime/tracer.hpp"
#include "shm/doorbell.hpp"

#pragma weak furrow_helper_check_leaks

namespace furrow::runtime {
namespace {

constexpr furrow_field int_field(const char* name) { return number_field(name, 4, FURROW_FIELD_SIGNED); }
furrow_value int_value(int number) noexcept { return furrow_integer(static_cast<uint64_t>(number)); }

constinit ProcessEvent thread_named{"furrow_process:thread_name", {int_field("tid"), string_field("name")}};
constinit ProcessEvent thread_ended{"furrow_process:thread_end", {}};
constinit ProcessEvent process_ended{"furrow_process:end", {int_field("status")}};
constinit ProcessEvent child_ended{"furrow_process:child_end",
                                   {int_field("pid"), int_field("status"), int_field("signal")}};
constinit ProcessEvent exec_called{"furrow_process:exec", {string_field("path")}};
constinit ProcessEvent exec_failed{"furrow_process:exec_failed", {int_field("error")}};
constinit ProcessEvent collector_awaited{"furrow_process:collector_wait", {number_field("duration_ns", 8)}};
constinit ProcessEvent session_resumed{"furrow_process:resumed", {}};

/// A thread that still has this name needs no event.
constinit char first_name[sizeof(ThreadFacts::name)]{};

// Under the runtime's lock.
/// Some servers rename a thread for each request, and the retained records have little room.
constinit unsigned names_left_to_retain = 1024;
constinit uint64_t names_retained_at = 0;

bool is_worth_naming(std::string_view name) noexcept {
    return name != first_name && name != shm::listener_name;
}

void retain_name(pid_t thread, const char* name, uint64_t since) noexcept {
    if (names_left_to_retain == 0) return;
    --names_left_to_retain;
    furrow_value values[] = {int_value(thread), furrow_string(name), {}};
    write_own(*thread_named.type(), values, {.bound_after = since}, Delivery::retained);
}

}  // namespace

void watch_process() noexcept {
    read_process_name(first_name);
    // Handlers run last to first, so this one comes after those of the program, and after its destructors.
    on_exit(
        [](int status, void* /*argument*/) {
            sample_memory(/*is_last=*/true);
            if (furrow_helper_check_leaks != nullptr) furrow_helper_check_leaks();
            process_ended.write(int_value(status));
        },
        nullptr);
}

void declare_process_events(EventTypes& types) noexcept {
    for (ProcessEvent* event : {&thread_named, &thread_ended, &process_ended, &child_ended, &exec_called,
                                &exec_failed, &collector_awaited, &session_resumed})
        event->declare(types);
    declare_resident_memory(types);
}

void introduce_thread(ThreadState& thread) noexcept {
    // First, so that the name's own event does not come back here.
    thread.named_edition = facts_edition.load();
    std::atomic_signal_fence(std::memory_order_seq_cst);
    if (!thread_named.is_on()) return;
    char name[sizeof thread.told_name];
    std::memcpy(name, name_of(thread), sizeof name);
    const bool is_renamed = thread.told_name[0] != '\0' && std::strcmp(name, thread.told_name) != 0;
    const uint64_t told_at = std::exchange(thread.told_at, plans_published.load(std::memory_order_relaxed));
    std::memcpy(thread.told_name, name, sizeof name);
    furrow_value values[] = {int_value(thread.ids.thread), furrow_string(name), {}};
    if (is_renamed || is_worth_naming(name))
        write_own(*thread_named.type(), values, {.bound_after = is_renamed ? 0 : told_at},
                  Delivery::recorded);
}

void note_renaming(pid_t thread, const char* name) noexcept {
    const os::ErrnoGuard keep_errno;
    if (ThreadState& own = *current_thread; own.is_ready && own.ids.thread == thread) {
        forget_own_facts(own);
    } else if (!os::may_make(os::Calls::ids) || thread != os::thread_id()) {
        forget_facts();
    }
    if (!thread_named.is_on() || LockedTracer::would_deadlock()) return;
    // The kernel takes no more than this of a name, which need not end before.
    char kept[sizeof(ThreadFacts::name)]{};
    std::memcpy(kept, name, strnlen(name, sizeof kept - 2));
    const LockedTracer lock;
    retain_name(thread, kept, 0);
}

void retain_thread_names() noexcept {
    if (!thread_named.is_on()) return;
    const uint64_t since = std::exchange(names_retained_at, plans_published.load(std::memory_order_relaxed));
    if (std::ranges::none_of(thread_named.type()->plan().bindings,
                             [since](const Binding& binding) { return binding.since > since; }))
        return;
    const Vector<char> ids = read_names("/proc/self/task");
    for (const char* id = ids.begin(); id < ids.end(); id += std::strlen(id) + 1) {
        char path[48];
        std::snprintf(path, sizeof path, "/proc/self/task/%.20s/comm", id);
        char name[sizeof(ThreadFacts::name)];
        if (read_line(path, name) && is_worth_naming(name))
            retain_name(static_cast<pid_t>(std::strtol(id, nullptr, 10)), name, since);
    }
}

void note_resumption(const Session& session) noexcept {
    if (session_resumed.is_on()) write_own(*session_resumed.type(), nullptr, {&session}, Delivery::recorded);
}

void note_thread_end() noexcept { thread_ended.write(); }

void note_child_end(pid_t child, int status, int signal) noexcept {
    child_ended.write(int_value(child), int_value(status), int_value(signal));
}

void note_exec(const char* path) noexcept {
    if (!exec_called.is_on()) return;
    sample_memory(/*is_last=*/false);
    const auto word = reinterpret_cast<uintptr_t>(path) & ~uintptr_t{7};
    exec_called.write(furrow_string(furrow_adapter_is_readable(word) ? path : ""));
}

void note_failed_exec() noexcept { exec_failed.write(int_value(errno)); }

void note_collector_wait(uint64_t nanoseconds) noexcept {
    collector_awaited.write(furrow_integer(nanoseconds));
}

}  // namespace furrow::runtime
