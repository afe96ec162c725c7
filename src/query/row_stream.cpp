#include "query/row_stream.hpp"

namespace furrow::query {
namespace {

constexpr size_t max_batches = 8;
/// For how long rows wait for a batch to fill.
constexpr std::chrono::milliseconds longest_delay{100};

}  // namespace

RowStream::RowStream(const Table& table, ScanRequest request, std::function<void(uint64_t)> show_progress)
    : request_(std::move(request)), show_progress_(std::move(show_progress)), thread_([this, &table] {
          std::exception_ptr failure;
          try {
              table.scan(request_, *this);
              pass_on();
          } catch (...) {
              failure = std::current_exception();
          }
          const std::lock_guard lock(mutex_);
          failure_ = std::move(failure);
          is_done_ = true;
          has_changed_.notify_all();
      }) {}

RowStream::~RowStream() {
    const std::lock_guard lock(mutex_);
    is_cancelled_ = true;
    has_changed_.notify_all();
}

void RowStream::pass_on() {
    std::unique_lock lock(mutex_);
    has_changed_.wait(lock, [&] { return is_cancelled_ || full_.size() < max_batches; });
    if (is_cancelled_) throw Cancelled();
    full_.push_back(std::exchange(rows, {}));
    if (!spare_.empty()) {
        rows = std::move(spare_.back());
        spare_.pop_back();
    }
    passed_at_ = std::chrono::steady_clock::now();
    has_changed_.notify_all();
}

void RowStream::note_progress(uint64_t bytes) {
    {
        const std::lock_guard lock(mutex_);
        if (is_cancelled_) throw Cancelled();
        progress_ = bytes;
    }
    if (std::chrono::steady_clock::now() - passed_at_ > longest_delay) pass_on();
}

bool RowStream::take_batch() {
    do {
        std::unique_lock lock(mutex_);
        current_.truncate(0);
        if (current_.data() != nullptr) spare_.push_back(std::exchange(current_, {}));
        has_changed_.wait(lock, [&] { return is_done_ || !full_.empty(); });
        if (full_.empty() && failure_) std::rethrow_exception(failure_);
        if (full_.empty()) return false;
        current_ = std::move(full_.front());
        full_.pop_front();
        has_changed_.notify_all();
        const uint64_t progress = progress_;
        lock.unlock();
        if (show_progress_) show_progress_(progress);
    } while (current_.size() == 0);
    next_ = current_.data();
    end_ = next_ + current_.size();
    return true;
}

}  // namespace furrow::query
