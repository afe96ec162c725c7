#include "runtime/facts.hpp"

#include <sys/prctl.h>
#include <sys/stat.h>

#include "os/errno_guard.hpp"
#include "os/newer_names.hpp"
#include "runtime/proc_files.hpp"
#include "shm/context_types.hpp"

namespace furrow::runtime {
namespace {

using shm::ContextKind;

/// 0 if there is no /proc, or no such kind of namespace.
uint64_t namespace_of(ContextKind kind) noexcept {
    constexpr std::string_view folder = "/proc/thread-self/ns/";
    const std::string_view name = shm::find_context(kind)->name;
    char path[folder.size() + 16] = {};
    std::copy_n(name.begin(), name.find('_'), std::copy(folder.begin(), folder.end(), path));
    struct stat status {};
    return stat(path, &status) == 0 ? status.st_ino : 0;
}

uint64_t find_out(ContextKind kind) noexcept {
    const auto rank = [kind](ContextKind first) {
        return static_cast<size_t>(kind) - static_cast<size_t>(first);
    };
    if (kind >= ContextKind::cgroup_ns) return namespace_of(kind);
    // Real, effective and saved.
    uint32_t ids[3] = {};
    if (kind >= ContextKind::vgid) {
        getresgid(&ids[0], &ids[1], &ids[2]);
        return ids[rank(ContextKind::vgid)];
    }
    getresuid(&ids[0], &ids[1], &ids[2]);
    return ids[rank(ContextKind::vuid)];
}

template <typename Learn>
void remember(ThreadFacts& facts, ContextKind kind, Learn learn) noexcept {
    if (const uint32_t edition = facts_edition.load(); facts.edition != edition) {
        facts.known = 0;
        // The fences keep a signal handler from finding a mark before what it stands for.
        std::atomic_signal_fence(std::memory_order_seq_cst);
        facts.edition = edition;
    }
    const uint32_t bit = 1U << static_cast<unsigned>(kind);
    // In a sandbox that forbids asking, the last answer stands.
    const auto calls = kind >= ContextKind::cgroup_ns ? os::Calls::reading_files : os::Calls::thread_facts;
    if ((facts.known & bit) != 0 || !os::may_make(calls)) return;
    const os::ErrnoGuard keep_errno;
    learn();
    std::atomic_signal_fence(std::memory_order_seq_cst);
    facts.known |= bit;
}

}  // namespace

constinit std::atomic<uint32_t> facts_edition{1};

uint64_t number_of(ThreadState& thread, ContextKind kind) noexcept {
    if (kind == ContextKind::vpid) return static_cast<uint64_t>(thread.ids.process);
    if (kind == ContextKind::vtid) return static_cast<uint64_t>(thread.ids.thread);
    if (kind == ContextKind::pthread_id) return pthread_self();
    uint64_t& number = thread.facts.numbers[static_cast<size_t>(kind)];
    remember(thread.facts, kind, [&] { number = find_out(kind); });
    return number;
}

const char* name_of(ThreadState& thread) noexcept {
    remember(thread.facts, ContextKind::procname, [&] {
        char name[sizeof thread.facts.name] = {};
        if (thread.is_dumping) {
            read_process_name(name);
        } else {
            prctl(PR_GET_NAME, name);
        }
        std::memcpy(thread.facts.name, name, sizeof name);
    });
    return thread.facts.name;
}

void read_process_name(char (&name)[sizeof(ThreadFacts::name)]) noexcept {
    const os::ErrnoGuard keep_errno;
    std::memset(name, 0, sizeof name);
    if (!os::may_make(os::Calls::thread_facts) || !os::may_make(os::Calls::reading_files)) {
        std::strncpy(name, program_invocation_short_name, sizeof name - 2);
        return;
    }
    if (os::thread_id() == getpid() || !read_line("/proc/self/comm", name)) prctl(PR_GET_NAME, name);
}

void learn_facts_before_sandbox() noexcept {
    const EpochGuard reader;
    if (!reader) return;
    for (const shm::ContextType& type : shm::context_types) {
        if (type.kind == ContextKind::procname) {
            name_of(reader.thread());
        } else if (shm::is_constant_in_thread(type.kind)) {
            number_of(reader.thread(), type.kind);
        }
    }
    facts_before_sandbox = reader.thread().facts;
}

void forget_own_facts(ThreadState& thread) noexcept {
    thread.facts.known = thread.named_edition = 0;
    // Relaxed: only this thread reads it.
    __atomic_store_n(&thread.contexts.key, 0, __ATOMIC_RELAXED);
}

void forget_facts() noexcept {
    facts_edition.fetch_add(1);
    for_each_thread([](ThreadState& thread) { __atomic_store_n(&thread.contexts.key, 0, __ATOMIC_SEQ_CST); });
}

}  // namespace furrow::runtime
