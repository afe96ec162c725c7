#include "runtime/threads.hpp"

#include <linux/membarrier.h>
#include <pthread.h>

#include "os/errno_guard.hpp"
#include "os/newer_names.hpp"
#include "os/threads.hpp"
#include "runtime/counters.hpp"
#include "runtime/for_helpers.hpp"
#include "runtime/process_events.hpp"
#include "shm/buffer_files.hpp"
#include "shm/run_directory.hpp"

__thread bool furrow_adapter_is_in_allocator [[gnu::tls_model("initial-exec")]] = false;

namespace furrow::runtime {
namespace {

constexpr uint32_t states_per_chunk = 64;
constexpr uint32_t max_chunks = 4096;
/// Holds a call stack and a record of a CPU's lane, and a signal handler's stack on top.
constexpr size_t first_scratch_size = 4096;

#if defined(__x86_64__)
constexpr size_t chunk_alignment = 4096;
#else
constexpr size_t chunk_alignment = shm::Geometry::alignment;
#endif

struct Chunk {
    /// A fork wipes this part. Its size is a multiple of any page size.
    struct alignas(chunk_alignment) {
        /// In the first chunk: the PID namespace times 2^32, plus the process id. Relaxed: all threads would
        /// store the same.
        std::atomic<uint64_t> process;
        ThreadState states[states_per_chunk];
    } wiped;
    unsigned char scratch[states_per_chunk][first_scratch_size];
};

constinit ThreadState no_thread{};
constinit std::atomic<Chunk*> chunks[max_chunks]{};
/// Indexes below it may be in use. Sequentially consistent, like the claims: they are rare.
constinit std::atomic<uint32_t> state_count{0};
/// Relaxed: it only spreads the search for the states of dead threads.
constinit std::atomic<uint32_t> search_position{0};
constinit std::atomic<uint32_t> stateless_readers{0};
/// For a sandbox that forbids asking. Relaxed: it changes only while the process has one thread.
constinit std::atomic<pid_t> last_known_process{0};

/// Whether threads register our own area. Relaxed: a thread that does so late gives it up when it is asked
/// to.
constinit std::atomic<bool> registers_sequences{false};

/// Its destructor runs when a thread ends. Set while the library is loaded.
constinit std::optional<pthread_key_t> exit_key;

/// How many other processes may be running on this thread's thread-local storage, and its state meanwhile.
constinit thread_local unsigned sharers [[gnu::tls_model("initial-exec")]] = 0;
constinit thread_local ThreadState* suspended_state [[gnu::tls_model("initial-exec")]] = nullptr;
constinit thread_local bool has_suspended_sequences [[gnu::tls_model("initial-exec")]] = false;

/// The last setjmp() was called in mid-event, so a longjmp() may stay within that event or return to it.
constinit thread_local bool may_be_resumed [[gnu::tls_model("initial-exec")]] = false;

/// A claim is a thread's id, with the address of its thread-local storage above it.
constexpr unsigned thread_id_bits = 22;
/// Of a state that was borrowed for one event.
constexpr uint64_t released_claim = uint64_t{1} << thread_id_bits;

uint64_t storage_of(uint64_t claim) noexcept { return claim >> thread_id_bits; }
pid_t thread_of(uint64_t claim) noexcept { return static_cast<pid_t>(claim & (released_claim - 1)); }
bool is_gone(uint64_t claim) noexcept { return thread_of(claim) == 0 || os::has_ended(thread_of(claim)); }

pid_t own_thread_id() noexcept {
    const pid_t thread = os::may_make(os::Calls::ids) ? os::thread_id() : 0;
    return thread > 0 ? thread : os::id_of(pthread_self());
}

Chunk* chunk_at(uint32_t number) noexcept {
    if (number >= max_chunks) return nullptr;
    Chunk* chunk = chunks[number].load();
    if (chunk != nullptr) return chunk;
    os::Mapping memory = os::Mapping::anonymous(sizeof(Chunk) + alignof(Chunk));
    if (!memory) return nullptr;
    auto* fresh =
        reinterpret_cast<Chunk*>(os::round_up(reinterpret_cast<uintptr_t>(memory.data()), alignof(Chunk)));
    if (os::may_make(os::Calls::advice)) madvise(fresh, sizeof fresh->wiped, MADV_WIPEONFORK);
    if (!chunks[number].compare_exchange_strong(chunk, fresh)) return chunk;
    memory.release();
    return fresh;
}

/// Only below state_count.
ThreadState& state_at(uint32_t index) noexcept {
    return chunks[index / states_per_chunk].load()->wiped.states[index % states_per_chunk];
}

/// As in Chunk::process. The namespace is 0 if it cannot be known.
uint64_t own_process(Chunk& first) noexcept {
    std::atomic<uint64_t>& remembered = first.wiped.process;
    uint64_t process = remembered.load(std::memory_order_relaxed);
    if (process != 0 && sharers == 0) return process;
    pid_t id = os::may_make(os::Calls::ids) ? getpid() : 0;
    if (id <= 0) id = last_known_process.load(std::memory_order_relaxed);
    const uint64_t pid_namespace = os::may_make(os::Calls::reading_files) ? shm::own_pid_namespace() : 0;
    process = pid_namespace << 32U | static_cast<uint32_t>(id);
    if (sharers == 0) remembered.store(process, std::memory_order_relaxed);
    return process;
}

constexpr uint32_t no_index = UINT32_MAX;

/// Reuses old states before it adds one, which keeps their number near that of the live threads.
uint32_t claim_state(uint64_t claim) noexcept {
    // These take no system call: libc gives the storage of a thread that has ended to a later one.
    constexpr uint32_t states_compared = 4 * states_per_chunk;
    for (uint32_t index = 0; index < std::min(state_count.load(), states_compared); ++index) {
        uint64_t former = state_at(index).claim.load();
        const bool is_free =
            former == released_claim || (storage_of(claim) != 0 && storage_of(former) == storage_of(claim));
        if (is_free && state_at(index).claim.compare_exchange_strong(former, claim)) return index;
    }
    constexpr uint32_t old_states_tried = 3;
    for (uint32_t tried = 0;; ++tried) {
        uint32_t index = state_count.load();
        const bool is_old = index >= states_per_chunk && tried < old_states_tried;
        if (is_old) {
            index = search_position.fetch_add(1, std::memory_order_relaxed) % index;
        } else if (chunk_at(index / states_per_chunk) == nullptr) {
            return no_index;
        } else if (!state_count.compare_exchange_strong(index, index + 1)) {
            continue;
        }
        uint64_t former = state_at(index).claim.load();
        // One that a fork has wiped stays empty: the thread that forked may still point to it.
        if (is_old && (former == 0 || !is_gone(former))) continue;
        if (state_at(index).claim.compare_exchange_strong(former, claim)) return index;
    }
}

/// A state for the calling thread, or null. While `sharers` run on the thread's storage, the kernel keeps its
/// restartable sequences for none of them.
ThreadState* take_state() noexcept {
    const pid_t thread = own_thread_id();
    const auto storage = reinterpret_cast<uintptr_t>(sharers == 0 ? &current_thread : nullptr);
    const uint32_t index = claim_state(storage / 64 << thread_id_bits | static_cast<uint32_t>(thread));
    if (index == no_index) return nullptr;
    ThreadState& state = state_at(index);
    const uint64_t process = own_process(*chunks[0].load());
    state.ids = {static_cast<int32_t>(process), thread};
    // The heap that such a child uses is its parent's, where the block will be freed or has been allocated.
    if (sharers != 0 && furrow_adapter_is_in_allocator && suspended_state != nullptr)
        state.ids.process = suspended_state->ids.process;
    state.writing = {.area = sharers == 0 ? os::rseq_area() : os::unregistered_rseq_area(),
                     .identity = process >> 32U << 32U | static_cast<uint32_t>(thread),
                     .note_wait = note_collector_wait};
    state.is_dumping = state.is_in_context_reader = false;
    // A new thread has its creator's name and ids, which is the best guess where a sandbox forbids asking.
    state.facts = facts_before_sandbox;
    state.facts.known = 0;
    state.adapter.nesting = state.adapter.scratch_used = 0;
    if (state.adapter.scratch_size == 0) {
        state.adapter.scratch = chunks[index / states_per_chunk].load()->scratch[index % states_per_chunk];
        state.adapter.scratch_size = first_scratch_size;
    }
    close_counters(state);
    state.contexts.key = state.told_at = state.named_edition = 0;
    state.told_name[0] = '\0';
    // The numbers go on, since a scope may outlast the thread that began it.
    state.scopes = {{}, {}, state.scopes.last_number, 0, nullptr, 0};
    // Relaxed: a waiter that sees the dead thread's value only waits a little longer.
    state.reading_since.store(0, std::memory_order_relaxed);
    return &state;
}

/// A signal handler that gets in between fills in the same state, or one that is free again when the thread
/// ends.
[[gnu::noinline]] ThreadState* adopt_thread() noexcept {
    const os::ErrnoGuard keep_errno;
    ThreadState* state = take_state();
    if (state == nullptr) return nullptr;
    // It fails, and does no harm, if the program has registered an area of its own.
    if (registers_sequences.load(std::memory_order_relaxed) && os::current_cpu(os::rseq_area()) > INT32_MAX)
        os::set_sequences_registered(true);
    if (exit_key) pthread_setspecific(*exit_key, state);
    state->is_ready = true;
    std::atomic_signal_fence(std::memory_order_seq_cst);
    return current_thread = state;
}

[[gnu::always_inline]] inline ThreadState* own_state() noexcept {
    return current_thread->is_ready ? current_thread : sharers == 0 ? adopt_thread() : nullptr;
}

/// Relaxed: the thread's own store.
bool is_in_event(const ThreadState& state) noexcept {
    return state.reading_since.load(std::memory_order_relaxed) != 0 || state.adapter.nesting != 0 ||
           state.adapter.scratch_used != 0 || furrow_adapter_is_in_allocator;
}

/// Gives up all that the thread's unfinished events hold.
void abandon_events(ThreadState& state) noexcept {
    furrow_adapter_is_in_allocator = false;
    if (!state.is_ready) return;
    state.writing.free_held_lanes();
    state.is_in_context_reader = false;
    state.adapter.scratch_used = 0;
    // Release, like the next: the reads of the plans and providers are over.
    __atomic_store_n(&state.adapter.nesting, 0, __ATOMIC_RELEASE);
    EpochGuard::end(state, 0);
}

bool run_barrier(int command, int registration) noexcept {
    const auto call = [](int each) { return syscall(SYS_membarrier, each, 0, 0) == 0; };
    return os::may_make(os::Calls::barrier) && (call(command) || (call(registration) && call(command)));
}

template <typename Test>
bool wait_while(uint64_t deadline, Test busy) noexcept {
    while (busy()) {
        if (os::monotonic_now() > deadline) return false;
        os::sleep_for(200 * os::microsecond);
    }
    return true;
}

/// Orders every other thread's earlier stores before our later loads, and our earlier stores before theirs.
/// Also ends the restartable sequences that they are in.
void fence_all_threads() noexcept {
    const bool is_fenced =
        run_barrier(MEMBARRIER_CMD_PRIVATE_EXPEDITED, MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED);
    if (is_fenced && run_barrier(os::abort_sequences, os::register_to_abort_sequences)) return;
    // Where a call is refused: no processor holds a store back, or runs a sequence, for this long.
    wait_while(os::monotonic_now() + 20 * os::millisecond, [] { return true; });
}

}  // namespace

constinit thread_local ThreadState* current_thread [[gnu::tls_model("initial-exec")]] = &no_thread;
constinit std::atomic<uint64_t> current_epoch{1};
constinit ThreadFacts facts_before_sandbox{};

void watch_thread_exits() noexcept {
    // glibc has room for this many keys in each thread. For a later one, an event would have to allocate.
    constexpr pthread_key_t keys_without_allocation = 32;
    pthread_key_t key = 0;
    const auto on_exit = [](void* /*value*/) {
        abandon_events(*current_thread);
        note_thread_end();
    };
    if (pthread_key_create(&key, on_exit) == 0 && key < keys_without_allocation) exit_key = key;
}

void choose_sequences() noexcept {
    registers_sequences.store(os::should_register_own_area(shm::setting("FURROW_RSEQ")),
                              std::memory_order_relaxed);
}

void give_up_sequences() noexcept {
    if (os::has_glibc_area()) return;
    const os::ErrnoGuard keep_errno;
    registers_sequences.store(false, std::memory_order_relaxed);
    if (os::current_cpu(os::rseq_area()) <= INT32_MAX) os::set_sequences_registered(false);
}

void prepare_for_events() noexcept {
    if (Chunk* first = chunk_at(0))
        last_known_process.store(static_cast<pid_t>(own_process(*first)), std::memory_order_relaxed);
}

uint64_t enter_reader() noexcept {
    if (ThreadState* state = own_state()) return EpochGuard::begin(*state);
    stateless_readers.fetch_add(1);
    return EpochGuard::stateless_token;
}

void leave_reader(uint64_t token) noexcept {
    if (token == EpochGuard::stateless_token) {
        stateless_readers.fetch_sub(1);
    } else {
        EpochGuard::end(*current_thread, token);
    }
}

void EpochGuard::enter_without_state() noexcept {
    const os::ErrnoGuard keep_errno;
    state_ = sharers == 0 ? adopt_thread() : take_state();
    token_ = state_ == nullptr ? stateless_token : sharers != 0 ? borrowed_token : 0;
    if (state_ != nullptr) {
        begin(*state_);
    } else {
        stateless_readers.fetch_add(1);
    }
}

void EpochGuard::leave_without_state() noexcept {
    if (token_ == stateless_token) return leave_reader(token_);
    const os::ErrnoGuard keep_errno;
    close_counters(*state_);
    end(*state_, 0);
    state_->claim.store(released_claim);
}

void note_jump_target() noexcept { may_be_resumed = is_in_event(*current_thread); }

void note_jump() noexcept {
    // Left set, it would hide all the thread's later allocations. An allocator's call that does go on can at
    // worst have its inner calls recorded too.
    furrow_adapter_is_in_allocator = false;
    if (current_thread->is_ready) ++current_thread->scopes.jumps;
    if (!may_be_resumed && is_in_event(*current_thread)) abandon_events(*current_thread);
}

void begin_sharing_storage(bool is_concurrent) noexcept {
    const os::ErrnoGuard keep_errno;
    if (sharers == 0) {
        suspended_state = chunks[0].load() != nullptr ? own_state() : nullptr;
        // The child would find this thread's CPU number in the area, and run sequences that nothing aborts.
        has_suspended_sequences =
            os::current_cpu(os::rseq_area()) <= INT32_MAX && os::set_sequences_registered(false);
    }
    // Two that run at once cannot both use the scratch memory, whose address an adapter may have kept.
    if (is_concurrent && suspended_state != nullptr) suspended_state->adapter.scratch_size = 0;
    ++sharers;
    std::atomic_signal_fence(std::memory_order_seq_cst);
    current_thread = &no_thread;
}

void end_sharing_storage() noexcept {
    const os::ErrnoGuard keep_errno;
    if (sharers == 1 && suspended_state != nullptr) current_thread = suspended_state;
    if (sharers == 1 && has_suspended_sequences) os::set_sequences_registered(true);
    std::atomic_signal_fence(std::memory_order_seq_cst);
    --sharers;
}

bool shares_storage() noexcept { return sharers != 0; }

void for_each_thread(void (*visit)(ThreadState&)) noexcept {
    for (uint32_t index = 0; index < state_count.load(); ++index) visit(state_at(index));
}

bool wait_for_readers(uint64_t timeout) noexcept {
    // Sequentially consistent throughout: nothing here is on an event's path.
    const uint64_t epoch = current_epoch.fetch_add(1) + 1;
    // A thread that claims its first state after this does so with a full fence, and sees the new plans.
    const uint32_t count = state_count.load();
    if (count == 0 && stateless_readers.load() == 0) return true;
    fence_all_threads();
    const uint64_t deadline = os::monotonic_now() + timeout;
    for (uint32_t index = 0; index < count; ++index) {
        const ThreadState& state = state_at(index);
        const auto busy = [&] {
            const uint64_t since = state.reading_since.load();
            return since != 0 && since < epoch && !is_gone(state.claim.load());
        };
        if (&state != current_thread && !wait_while(deadline, busy)) return false;
    }
    return wait_while(deadline, [] { return stateless_readers.load() != 0; });
}

// It is enough to see each thread outside once, which even a busy one is now and then.
bool wait_for_adapted_readers(uint64_t timeout) noexcept {
    const uint64_t deadline = os::monotonic_now() + timeout;
    std::atomic_thread_fence(std::memory_order_seq_cst);
    bool is_fenced = false;
    for (uint32_t index = 0; index < state_count.load(); ++index) {
        const ThreadState& state = state_at(index);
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
    // A fork in a signal handler may return into an event, which goes on with its wiped state.
    if (current_thread != &no_thread) current_thread->writing.area = os::rseq_area();
    current_thread = &no_thread;
    sharers = 0;
    state_count.store(0);
    stateless_readers.store(0);
    if (Chunk* first = chunks[0].load()) {
        first->wiped.process.store(0, std::memory_order_relaxed);
        prepare_for_events();
    }
}

}  // namespace furrow::runtime

furrow_adapter_thread* furrow_adapter_own_thread() {
    using namespace furrow::runtime;
    // Without memory threads share this one. It has no scratch memory, and nobody waits for it.
    static constinit furrow_adapter_thread shared{};
    ThreadState* state = own_state();
    if (state == nullptr && sharers != 0) state = suspended_state;
    return state != nullptr ? &state->adapter : &shared;
}
