#include "runtime/threads.hpp"

#include <linux/membarrier.h>
#include <sys/stat.h>

#include <new>

#include "os/errno_guard.hpp"
#include "runtime/counters.hpp"
#include "shm/buffer_files.hpp"

namespace furrow::runtime {
namespace {

constexpr uint32_t states_per_chunk = 256;
constexpr uint32_t most_chunks = 1024;

constinit ThreadState no_thread{};
constinit std::atomic<ThreadState*> chunks[most_chunks]{};
/// Indexes below it may be in use. Sequentially consistent, like the claims: they are rare.
constinit std::atomic<uint32_t> state_count{0};
/// Relaxed: it only spreads the search for the states of dead threads.
constinit std::atomic<uint32_t> search_position{0};
constinit std::atomic<uint32_t> stateless_readers{0};

bool is_gone(int32_t thread) noexcept {
    return thread == 0 || (syscall(SYS_tgkill, getpid(), thread, 0) != 0 && errno == ESRCH);
}

ThreadState* state_at(uint32_t index) noexcept {
    if (index / states_per_chunk >= most_chunks) return nullptr;
    std::atomic<ThreadState*>& entry = chunks[index / states_per_chunk];
    ThreadState* chunk = entry.load();
    if (chunk == nullptr) {
        os::Mapping memory = os::Mapping::anonymous(states_per_chunk * sizeof(ThreadState));
        if (!memory) return nullptr;
        madvise(memory.data(), memory.size(), MADV_WIPEONFORK);
        if (entry.compare_exchange_strong(chunk, reinterpret_cast<ThreadState*>(memory.data()))) {
            chunk = reinterpret_cast<ThreadState*>(memory.release());
        }
    }
    return chunk + index % states_per_chunk;
}

/// Looks at a few old states before it adds one, which keeps their number near that of the live threads.
ThreadState* claim_state(int32_t thread) noexcept {
    constexpr uint32_t old_states_tried = 3;
    for (uint32_t tried = 0;; ++tried) {
        uint32_t index = state_count.load();
        const bool is_old = tried < std::min(index, old_states_tried);
        if (is_old) {
            index = search_position.fetch_add(1, std::memory_order_relaxed) % index;
        } else if (state_at(index) == nullptr) {
            return nullptr;
        } else if (!state_count.compare_exchange_strong(index, index + 1)) {
            continue;
        }
        ThreadState* state = state_at(index);
        int32_t former = state->claim.load();
        // One that a fork has wiped stays empty: the thread that forked may still point to it.
        if (is_old && former == 0) continue;
        if (is_gone(former) && state->claim.compare_exchange_strong(former, thread)) return state;
    }
}

void fill_in(ThreadState& state) noexcept {
    state.ids = {getpid(), gettid()};
    const uint64_t identity =
        uint64_t{shm::own_pid_namespace()} << 32U | static_cast<uint32_t>(state.ids.thread);
    state.writing = {os::rseq_area(), identity, nullptr, 0, 0};
    state.is_dumping = state.is_in_context_reader = false;
    state.facts.known = 0;
    state.adapter.nesting = state.adapter.scratch_used = 0;
    close_counters(state);
    state.contexts.key = 0;
    // Relaxed: a waiter that sees the dead thread's value only waits a little longer.
    state.reading_since.store(0, std::memory_order_relaxed);
}

/// A signal handler that gets in between claims a second state, which is free again when the thread ends.
[[gnu::noinline]] ThreadState* adopt_thread() noexcept {
    const os::ErrnoGuard keep_errno;
    ThreadState* state = claim_state(gettid());
    if (state == nullptr) return nullptr;
    fill_in(*state);
    state->is_ready = true;
    std::atomic_signal_fence(std::memory_order_seq_cst);
    return current_thread = state;
}

[[gnu::always_inline]] inline ThreadState* own_state() noexcept {
    return current_thread->is_ready ? current_thread : adopt_thread();
}

bool run_barrier(int command, int registration) noexcept {
    const auto call = [](int each) { return syscall(SYS_membarrier, each, 0, 0) == 0; };
    return call(command) || (call(registration) && call(command));
}

/// Orders every other thread's earlier stores before our later loads, and our earlier stores before theirs.
/// Also ends the restartable sequences that they are in.
void fence_all_threads() noexcept {
    const bool is_fenced =
        run_barrier(MEMBARRIER_CMD_PRIVATE_EXPEDITED, MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED);
    if (is_fenced &&
        (!os::has_restartable_copy ||
         run_barrier(MEMBARRIER_CMD_PRIVATE_EXPEDITED_RSEQ, MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED_RSEQ)))
        return;
    // Where a call is refused: no processor holds a store back, or runs a sequence, for this long.
    os::sleep_for(20 * os::millisecond);
}

template <typename Test>
bool wait_while(uint64_t deadline, Test busy) noexcept {
    while (busy()) {
        if (os::monotonic_now() > deadline) return false;
        os::sleep_for(200 * os::microsecond);
    }
    return true;
}

}  // namespace

constinit thread_local ThreadState* current_thread [[gnu::tls_model("initial-exec")]] = &no_thread;
constinit std::atomic<uint64_t> current_epoch{1};

uint64_t enter_reader() noexcept {
    if (ThreadState* state = own_state()) return Reader::begin(*state);
    stateless_readers.fetch_add(1);
    return Reader::stateless_token;
}

void leave_reader(uint64_t token) noexcept {
    if (token == Reader::stateless_token) {
        stateless_readers.fetch_sub(1);
    } else {
        Reader::end(*current_thread, token);
    }
}

void Reader::enter_for_the_first_time() noexcept {
    token_ = enter_reader();
    state_ = current_thread;
    if (token_ != stateless_token) return;
    const os::ErrnoGuard keep_errno;
    fill_in(*(state_ = new (stand_in_) ThreadState{}));
}

void Reader::leave_without_state() noexcept {
    close_counters(*state_);
    leave_reader(token_);
}

void for_each_thread(void (*visit)(ThreadState&)) noexcept {
    for (uint32_t index = 0; index < state_count.load(); ++index) visit(*state_at(index));
}

bool wait_for_readers(uint64_t patience) noexcept {
    // Sequentially consistent throughout: nothing here is on an event's path.
    const uint64_t epoch = current_epoch.fetch_add(1) + 1;
    // A thread that claims its first state after this does so with a full fence, and sees the new plans.
    const uint32_t count = state_count.load();
    if (count == 0 && stateless_readers.load() == 0) return true;
    fence_all_threads();
    const uint64_t deadline = os::monotonic_now() + patience;
    for (uint32_t index = 0; index < count; ++index) {
        const ThreadState& state = *state_at(index);
        const auto busy = [&] {
            const uint64_t since = state.reading_since.load();
            return since != 0 && since < epoch && !is_gone(state.claim.load());
        };
        if (&state != current_thread && !wait_while(deadline, busy)) return false;
    }
    return wait_while(deadline, [] { return stateless_readers.load() != 0; });
}

// It is enough to see each thread outside once, which even a busy one is now and then.
bool wait_for_adapted_readers(uint64_t patience) noexcept {
    const uint64_t deadline = os::monotonic_now() + patience;
    std::atomic_thread_fence(std::memory_order_seq_cst);
    bool is_fenced = false;
    for (uint32_t index = 0; index < state_count.load(); ++index) {
        const ThreadState& state = *state_at(index);
        // Every program pays for this when it exits, and most have no other thread that traces.
        if (&state == current_thread || is_gone(state.claim.load())) continue;
        if (!std::exchange(is_fenced, true)) fence_all_threads();
        const auto busy = [&] {
            return static_cast<uint32_t>(__atomic_load_n(&state.adapter.nesting, __ATOMIC_SEQ_CST)) != 0 &&
                   !is_gone(state.claim.load());
        };
        if (!wait_while(deadline, busy)) return false;
    }
    return true;
}

// For kernels and emulators that do not wipe. The parent's threads count as dead in the child.
void forget_threads_after_fork() noexcept {
    current_thread = &no_thread;
    state_count.store(0);
    stateless_readers.store(0);
}

}  // namespace furrow::runtime

furrow_adapter_thread* furrow_adapter_own_thread() {
    // Without memory threads share this one. Its scratch counts as full, and nobody waits for it.
    static constinit furrow_adapter_thread shared{0, nullptr, SIZE_MAX / 2};
    furrow::runtime::ThreadState* state = furrow::runtime::own_state();
    return state != nullptr ? &state->adapter : &shared;
}
