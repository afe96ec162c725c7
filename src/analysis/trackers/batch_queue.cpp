#include "analysis/trackers/batch_queue.hpp"

#include <system_error>

#include "ctf/reader/parallel_reader.hpp"

namespace furrow::analysis {

BatchQueue::~BatchQueue() {
    {
        const std::lock_guard lock(mutex_);
        is_closing_ = true;
    }
    has_changed_.notify_all();
    if (thread_.joinable()) thread_.join();
}

void BatchQueue::wait_until_at_most(uint64_t waiting) {
    std::unique_lock lock(mutex_);
    if (filled_ - consumed_ > waiting) has_changed_.notify_all();
    has_changed_.wait(lock, [&] { return failure_ || filled_ - consumed_ <= waiting; });
    if (failure_) std::rethrow_exception(failure_);
}

void BatchQueue::drain() {
    wait_until_at_most(0);
    std::byte* const first = batch(filled_).bytes;
    consumer_({first, std::exchange(next_, first)});
}

void BatchQueue::hand_over() {
    if (!std::exchange(has_tried_thread_, true) && ctf::reader_thread_count() > 1) {
        try {
            thread_ = std::thread([this] { serve(); });
        } catch (const std::system_error&) {
            // At a limit on threads, this one does all the work.
        }
    }
    if (!thread_.joinable()) return drain();
    batch(filled_).size = static_cast<size_t>(next_ - batch(filled_).bytes);
    std::unique_lock lock(mutex_);
    const uint64_t waiting = ++filled_ - consumed_;
    lock.unlock();
    // Waking a thread is slow, so each side lets half of the batches gather for the other.
    if (waiting == batch_count / 2) has_changed_.notify_all();
    if (waiting == batch_count) wait_until_at_most(batch_count / 2);
    next_ = batch(filled_).bytes;
    end_ = next_ + batch_size;
}

void BatchQueue::serve() {
    std::unique_lock lock(mutex_);
    while (!failure_) {
        has_changed_.wait(lock, [&] { return is_closing_ || consumed_ < filled_; });
        if (is_closing_) return;
        const std::span<const std::byte> items(batch(consumed_).bytes, batch(consumed_).size);
        lock.unlock();
        std::exception_ptr failure;
        try {
            consumer_(items);
        } catch (...) {
            failure = std::current_exception();
        }
        lock.lock();
        failure_ = failure;
        const uint64_t waiting = filled_ - ++consumed_;
        if (failure_ || waiting == 0 || waiting == batch_count / 2) has_changed_.notify_all();
    }
}

}  // namespace furrow::analysis
