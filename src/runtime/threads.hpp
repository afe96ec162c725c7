#pragma once

#include <furrow/detail/shortcut.h>

#include <atomic>
#include <cstdint>

#include "runtime/adapters.hpp"
#include "shm/ring_writer.hpp"

// What the runtime knows of each thread that traces, and how it learns that none still uses an old plan.
namespace furrow::runtime {

/// The contexts that take a system call to find out, once they have been asked for.
struct ThreadFacts {
    /// The cached values are valid while this equals facts_edition.
    uint32_t edition;
    /// A bit for each ContextKind.
    uint32_t known;
    uint64_t numbers[static_cast<size_t>(shm::ContextKind::ip)];
    char name[17];
};

/// A performance counter that the thread has opened.
struct OpenCounter {
    uint64_t config;
    /// Its type plus 1; 0 while the slot is free.
    uint32_t tag;
    /// Null if it could not be opened.
    void* page;
};

/// What scopes.cpp needs to pair a thread's scopes.
struct ThreadScopes {
    static constexpr size_t name_count = 64;

    /// By EventType::scope_name: where the innermost open scope without a number is; 0 if there is none.
    uintptr_t innermost[name_count];
    /// By name: how many scopes without a number are open.
    uint32_t depths[name_count];
    uint32_t last_number;
    /// How often the thread has called longjmp().
    uint64_t jumps;
    /// The latest event that a filter has accepted, and the Channel::bit of each channel that took it.
    const void* accepted_type;
    uint64_t accepting_channels;
};

/// Lives in memory that fork() wipes, so that a child never takes it for its own. A thread can trace up to
/// its last instruction, so it never frees its state: a new thread takes over that of one that has died.
struct alignas(64) ThreadState {
    /// First, where the shortcut looks for it.
    furrow_contexts contexts;
    /// The epoch in which the thread began to use plans; 0 while it uses none.
    std::atomic<uint64_t> reading_since;
    struct {
        int32_t process;
        int32_t thread;
    } ids;
    shm::WritingThread writing;
    /// Tells which thread has this state; 0 if none has had it.
    std::atomic<uint64_t> claim;
    bool is_ready;
    /// The runtime is writing events of its own, which speak for the process rather than the thread.
    bool is_dumping;
    bool is_in_context_reader;
    ThreadFacts facts;
    OpenCounter counters[shm::max_counters];
    furrow_adapter_thread adapter;
    /// The value of plans_published when an adapted event last passed its filters.
    uint64_t filtered_at;

    /// The facts_edition at which introduce_thread() last ran; 0 for none. Then the name that it found, and
    /// the value of plans_published.
    uint32_t named_edition;
    char told_name[sizeof(ThreadFacts::name)];
    uint64_t told_at;
    ThreadScopes scopes;
};

/// Never null. Initial-exec, since the other models may allocate on a thread's first access.
extern constinit thread_local ThreadState* current_thread [[gnu::tls_model("initial-exec")]];
extern constinit std::atomic<uint64_t> current_epoch;
/// The facts of the thread that last installed a seccomp filter. A race with a new thread spoils a guess.
extern constinit ThreadFacts facts_before_sandbox;

/// Once, when the library is loaded. A thread that is cancelled in mid-event then frees what it holds.
void watch_thread_exits() noexcept;
/// Once, when the library is loaded: decides whether threads register for restartable sequences themselves.
void choose_sequences() noexcept;
/// Before the program registers an area of its own, since a thread can have only one.
void give_up_sequences() noexcept;
/// Makes the system calls that a thread's first event would otherwise need, before a sandbox can forbid them.
void prepare_for_events() noexcept;

/// Between the two calls a thread may use plans. Signal handlers may nest. The token is opaque.
uint64_t enter_reader() noexcept;
void leave_reader(uint64_t token) noexcept;

/// A thread while it uses plans.
class EpochGuard {
public:
    [[gnu::always_inline]] EpochGuard() noexcept : state_(current_thread) {
        if (state_->is_ready) [[likely]] {
            token_ = begin(*state_);
        } else {
            enter_without_state();
        }
    }
    EpochGuard(const EpochGuard&) = delete;
    EpochGuard& operator=(const EpochGuard&) = delete;
    [[gnu::always_inline]] ~EpochGuard() {
        if (token_ >= borrowed_token) [[unlikely]] {
            leave_without_state();
        } else {
            end(*state_, token_);
        }
    }

    /// False if there is no memory for a state. The plans can then serve only to count the event as lost.
    explicit operator bool() const noexcept { return token_ != stateless_token; }
    ThreadState& thread() const noexcept { return *state_; }
    /// False in a signal handler that has interrupted another reader.
    bool is_outermost() const noexcept { return token_ == 0; }

    /// The tokens of a reader that has borrowed a state for this event, and of one that has no state.
    static constexpr uint64_t borrowed_token = UINT64_MAX - 1;
    static constexpr uint64_t stateless_token = UINT64_MAX;

    /// All relaxed: wait_for_readers() makes the kernel run the fence that readers leave out.
    [[gnu::always_inline]] static uint64_t begin(ThreadState& state) noexcept {
        const uint64_t outer = state.reading_since.load(std::memory_order_relaxed);
        if (outer == 0) [[likely]]
            state.reading_since.store(current_epoch.load(std::memory_order_relaxed),
                                      std::memory_order_relaxed);
        std::atomic_signal_fence(std::memory_order_seq_cst);
        return outer;
    }
    /// Release: the reads of the plan are over before it can be freed.
    [[gnu::always_inline]] static void end(ThreadState& state, uint64_t outer) noexcept {
        state.reading_since.store(outer, std::memory_order_release);
    }

private:
    void enter_without_state() noexcept;
    void leave_without_state() noexcept;

    ThreadState* state_;
    uint64_t token_ = 0;
};

/// Call these before setjmp() and before longjmp(). A jump out of a signal handler may abandon an event, and
/// note_jump() then frees what the event holds. Async-signal-safe.
void note_jump_target() noexcept;
void note_jump() noexcept;

/// Around vfork(), or a clone() whose child runs on the calling thread's thread-local storage. Meanwhile
/// each event of either borrows a state, asks the kernel for its ids, and goes to a spare lane.
/// `is_concurrent` unless the parent waits for the child.
void begin_sharing_storage(bool is_concurrent) noexcept;
void end_sharing_storage() noexcept;
bool shares_storage() noexcept;

/// Visits the states of all threads, alive or dead. Their owners may be using them at the same time.
void for_each_thread(void (*visit)(ThreadState&)) noexcept;

/// Waits until every other thread has left the plans that it was using at the call. Returns false if one
/// has not after `timeout` nanoseconds.
bool wait_for_readers(uint64_t timeout) noexcept;

/// Like wait_for_readers(), for the read-side sections of programs that were built against LTTng.
bool wait_for_adapted_readers(uint64_t timeout) noexcept;

void forget_threads_after_fork() noexcept;

}  // namespace furrow::runtime
