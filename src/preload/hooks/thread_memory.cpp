// The memory of each thread's open calls. Hooks run until a thread's last instruction, after any destructor
// could have freed it. So it passes to the next thread that libc gives the same storage.

#include <pthread.h>

#include <atomic>
#include <cstring>

#include "os/newer_names.hpp"
#include "os/sandbox.hpp"
#include "preload/hooks/areas.hpp"
#include "preload/hooks/open_calls.hpp"
#include "runtime/adapters.hpp"
#include "runtime/for_helpers.hpp"

namespace furrow::preload::hooks {
namespace {

constexpr size_t first_size = 4096;
constexpr size_t growth = 8;
/// More than a stack of 1 GiB can hold.
constexpr uint32_t max_capacity = 1U << 26U;

/// It starts a page, whose rest is the first room for calls.
struct ThreadMemory : ThreadEntry {
    OpenCall* calls;
    uint64_t* held;
    uint32_t capacity;
};

/// A list that only grows. Release and acquire, so that a reader sees an entry's `next` and `owner`.
constinit std::atomic<ThreadEntry*> memories{nullptr};

int32_t own_id() noexcept {
    return furrow_adapter_may_make(os::bit_of(os::Calls::ids)) ? os::thread_id() : 0;
}

ThreadMemory* find_own_memory() noexcept {
    ThreadEntry* each = memories.load(std::memory_order_acquire);
    while (each != nullptr && each->owner != &thread_state) each = each->next;
    return static_cast<ThreadMemory*>(each);
}

ThreadMemory* own_memory() noexcept {
    if (ThreadMemory* known = find_own_memory()) return known;
    auto* memory = static_cast<ThreadMemory*>(furrow_adapter_map(first_size));
    if (memory == nullptr) return nullptr;
    *memory = {{memories.load(std::memory_order_relaxed), &thread_state, 0},
               reinterpret_cast<OpenCall*>(memory + 1),
               nullptr,
               (first_size - sizeof *memory) / sizeof(OpenCall)};
    while (!memories.compare_exchange_weak(memory->next, memory, std::memory_order_release,
                                           std::memory_order_relaxed))
        continue;
    return memory;
}

/// They are open for the limits' sake, and are not recorded.
void open_running_calls(OpenCall* calls) noexcept {
    ThreadState& thread = thread_state;
    OpenCall call{};
    for (const RunningCalls::Call& running : thread.running.calls) {
        if (running.stack == 0 || thread.running.epoch != settings.epoch) continue;
        call.stack = running.stack;
        call.call_site = running.call_site;
        if ((running.marks & under) != 0) call.level = 1;
        if ((running.marks & excepted) != 0) call.flags = OpenCall::hidden;
        calls[thread.depth++] = call;
    }
}

}  // namespace

void offer_open_calls() noexcept {
    guest.threads = reinterpret_cast<uintptr_t>(&memories);
    pthread_atfork(nullptr, nullptr, [] {
        const runtime::TracersWork work;
        if (ThreadMemory* memory = find_own_memory()) memory->id = own_id();
    });
}

bool make_room() noexcept {
    ThreadState& thread = thread_state;
    ThreadMemory* memory = own_memory();
    if (memory == nullptr) return false;
    if (thread.epoch != settings.epoch) {
        thread.depth = 0;
        memory->id = own_id();
        open_running_calls(memory->calls);
    }
    if (settings.min_duration != 0 && memory->held == nullptr)
        memory->held = static_cast<uint64_t*>(furrow_adapter_map(held_words * sizeof(uint64_t)));
    if (thread.depth == memory->capacity) {
        const size_t capacity = memory->capacity * growth;
        auto* calls = static_cast<OpenCall*>(
            capacity <= max_capacity ? furrow_adapter_map(capacity * sizeof(OpenCall)) : nullptr);
        if (calls == nullptr) return false;
        // The former stay mapped, since a hook that this one has interrupted may be using them.
        std::memcpy(calls, memory->calls, thread.depth * sizeof *calls);
        memory->calls = calls;
        memory->capacity = static_cast<uint32_t>(capacity);
    }
    thread.calls = memory->calls;
    thread.held = memory->held;
    std::atomic_signal_fence(std::memory_order_seq_cst);
    thread.capacity = memory->capacity;
    thread.epoch = settings.epoch;
    return true;
}

}  // namespace furrow::preload::hooks
