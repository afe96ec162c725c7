#pragma once

#include <condition_variable>
#include <functional>
#include <memory>
#include <mutex>
#include <span>
#include <thread>
#include <utility>

namespace furrow::analysis {

/// Passes items to a consumer in order and in batches. The consumer runs on a second thread if there is a
/// CPU for one. Decoding and analysing then overlap.
class BatchQueue {
public:
    using Consumer = std::function<void(std::span<const std::byte>)>;

    /// In bytes. Consuming half of the batches takes longer than waking a thread, so neither side runs dry.
    static constexpr size_t batch_size = 128 << 10;
    /// So many bytes after an item can be written at once, and read later.
    static constexpr size_t slack = 64;

    explicit BatchQueue(Consumer consumer) : consumer_(std::move(consumer)) {}
    BatchQueue(const BatchQueue&) = delete;
    ~BatchQueue();

    /// Returns an item's bytes, which the caller must fill before it uses the queue again. `size` is a
    /// multiple of 8, and at most a batch's.
    [[gnu::always_inline]] std::byte* add(size_t size) {
        if (size > static_cast<size_t>(end_ - next_)) [[unlikely]]
            hand_over();
        // The other thread read this memory last, so it is fetched ahead for writing.
        __builtin_prefetch(reinterpret_cast<const void*>(reinterpret_cast<uintptr_t>(next_) + 1024), 1);
        return std::exchange(next_, next_ + size);
    }
    /// Returns when all items are consumed, so that what the consumer uses can be changed. Passes on what it
    /// threw.
    void drain();

private:
    static constexpr size_t batch_count = 16;

    struct alignas(64) Batch {
        std::byte bytes[batch_size + slack];
        size_t size;
    };

    Batch& batch(uint64_t number) const { return batches_[number % batch_count]; }
    void hand_over();
    void wait_until_at_most(uint64_t waiting);
    void serve();

    const Consumer consumer_;
    const std::unique_ptr<Batch[]> batches_ = std::make_unique_for_overwrite<Batch[]>(batch_count);

    alignas(128) std::byte* next_ = batch(0).bytes;
    std::byte* end_ = next_ + batch_size;
    bool has_tried_thread_ = false;

    alignas(128) std::mutex mutex_;
    std::condition_variable has_changed_;
    // These are guarded by the mutex; only the caller's thread changes `filled_`.
    uint64_t filled_ = 0;
    uint64_t consumed_ = 0;
    bool is_closing_ = false;
    std::exception_ptr failure_;
    std::thread thread_;
};

}  // namespace furrow::analysis
