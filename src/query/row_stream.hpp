#pragma once

#include <chrono>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>

#include "query/table.hpp"

namespace furrow::query {

/// Runs a scan on a thread of its own, a little ahead of whoever takes the rows.
class RowStream final : private RowSink {
public:
    /// `show_progress` is called within next().
    RowStream(const Table& table, ScanRequest request, std::function<void(uint64_t)> show_progress = {});
    ~RowStream() override;

    /// It lasts until the next call, and is false at the end. Passes on what the scan has thrown.
    [[gnu::always_inline]] RowView next() {
        if (next_ == end_ && !take_batch()) [[unlikely]]
            return {};
        const RowView row(next_, cell_count_);
        next_ += row.size();
        return row;
    }

private:
    struct Cancelled {};

    bool take_batch();
    void note_progress(uint64_t bytes) override;
    void pass_on() override;

    const ScanRequest request_;
    const std::function<void(uint64_t)> show_progress_;
    /// The scan's own.
    std::chrono::steady_clock::time_point passed_at_ = std::chrono::steady_clock::now();

    // The taker's own.
    alignas(128) const size_t cell_count_ = request_.columns.size();
    io::ByteBuffer current_;
    const char* next_ = nullptr;
    const char* end_ = nullptr;

    alignas(128) std::mutex mutex_;
    std::condition_variable has_changed_;
    // Guarded by the mutex.
    std::deque<io::ByteBuffer> full_;
    std::vector<io::ByteBuffer> spare_;
    uint64_t progress_ = 0;
    bool is_done_ = false;
    bool is_cancelled_ = false;
    std::exception_ptr failure_;
    /// Last, so that it ends first.
    std::jthread thread_;
};

}  // namespace furrow::query
