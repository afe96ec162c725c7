#pragma once

#include <atomic>

// The check at exit, which tells the blocks that are lost from those that the program can still reach.
namespace furrow::preload {

/// From the helper's constructor. `allocator` is an address in the library that has malloc(). Unless the
/// helper `is_first` in the loader's search, it has not seen every block.
void prepare_leak_check(const void* allocator, bool is_first) noexcept;

/// Set once the program has a block of its own. A process without any has nothing to report.
inline constinit std::atomic<bool> has_allocated{false};

/// Spans a realloc(). Meanwhile the block's pointers are in no known block, so no check may run.
class Resizing {
public:
    Resizing() noexcept {
        // Relaxed: a thread that comes too late to see it is found out by its flag.
        if (checking_process.load(std::memory_order_relaxed) != 0) [[unlikely]]
            await_check();
        is_under_way = true;
        std::atomic_signal_fence(std::memory_order_seq_cst);
    }
    Resizing(const Resizing&) = delete;
    Resizing& operator=(const Resizing&) = delete;
    ~Resizing() {
        std::atomic_signal_fence(std::memory_order_seq_cst);
        is_under_way = false;
    }

    /// A futex: the id of the process while it checks. A child that is forked meanwhile does not wait.
    static inline constinit std::atomic<int> checking_process{0};
    static inline constinit thread_local bool is_under_way [[gnu::tls_model("initial-exec")]] = false;

private:
    static void await_check() noexcept;
};

}  // namespace furrow::preload
