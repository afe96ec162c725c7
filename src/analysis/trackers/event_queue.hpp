#pragma once

#include <condition_variable>
#include <functional>
#include <memory>
#include <mutex>
#include <span>
#include <thread>

#include "analysis/model/typed_event.hpp"

namespace furrow::analysis {

/// Passes events to a consumer in order and in batches. The consumer runs on a second thread if there is a
/// CPU for one. Decoding and analysing then overlap.
class EventQueue {
public:
    using Consumer = std::function<void(std::span<const TypedEvent>)>;

    explicit EventQueue(Consumer consumer) : consumer_(std::move(consumer)) {}
    EventQueue(const EventQueue&) = delete;
    ~EventQueue();

    /// Returns an event that the caller must fill before it uses the queue again.
    [[gnu::always_inline]] TypedEvent& add() {
        if (next_ == end_) [[unlikely]]
            hand_over();
        return *next_++;
    }
    /// Returns when all events are consumed, so that what the consumer uses can be changed. Passes on what it
    /// threw.
    void drain();

private:
    /// Consuming half of the batches takes longer than waking a thread, so neither side runs dry.
    static constexpr size_t batch_size = 2048;
    static constexpr size_t batch_count = 16;

    TypedEvent* batch(uint64_t number) const { return events_.get() + number % batch_count * batch_size; }
    void hand_over();
    void wait_until_at_most(uint64_t waiting);
    void serve();

    const Consumer consumer_;
    const std::unique_ptr<TypedEvent[]> events_ =
        std::make_unique_for_overwrite<TypedEvent[]>(batch_size * batch_count);

    alignas(128) TypedEvent* next_ = events_.get();
    TypedEvent* end_ = next_ + batch_size;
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
