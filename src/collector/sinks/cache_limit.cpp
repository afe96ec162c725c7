#include "collector/sinks/cache_limit.hpp"

#include "os/error.hpp"

namespace furrow::collector {
namespace {

constexpr uint64_t batch_bytes = 4U << 20U;
/// So many stay in the cache, where a report of a short trace then finds it.
constexpr size_t kept_batches = 8;
// Each folder that a batch names holds a descriptor, so these bound the descriptors.
constexpr size_t max_folders_in_batch = 4;
constexpr size_t max_waiting_batches = 2 * kept_batches;

}  // namespace

CacheLimit::~CacheLimit() {
    {
        const std::lock_guard lock(mutex_);
        is_ending_.store(true, std::memory_order_relaxed);
    }
    has_work_.notify_one();
    if (thread_.joinable()) thread_.join();
}

void CacheLimit::note(const std::shared_ptr<const os::Directory>& folder, const std::string& name,
                      uint64_t offset, uint64_t size) {
    const std::lock_guard lock(mutex_);
    // While the disk is behind, the open batch grows. What does not fit in it is left to the kernel.
    if (open_.size() < max_folders_in_batch || open_.contains(folder)) {
        Extent& extent = open_[folder].try_emplace(name, Extent{offset, offset}).first->second;
        extent = {std::min(extent.begin, offset), offset + size};
        open_bytes_ += size;
    }
    const bool is_full = open_bytes_ >= batch_bytes || open_.size() >= max_folders_in_batch;
    if (!is_full || closed_.size() >= max_waiting_batches) return;
    closed_.push_back(std::exchange(open_, {}));
    open_bytes_ = 0;
    if (thread_.joinable()) return has_work_.notify_one();
    try {
        if (closed_.size() > kept_batches) thread_ = std::thread([this] { run(); });
    } catch (const std::system_error&) {
        // The next batch tries again.
    }
}

template <typename Action>
void CacheLimit::for_each_file(const Batch& batch, Action action) const {
    for (const auto& [folder, files] : batch) {
        for (const auto& [name, extent] : files) {
            if (is_ending_.load(std::memory_order_relaxed)) return;
            try {
                action(folder->open(name, O_RDONLY).descriptor(), static_cast<off_t>(extent.begin),
                       static_cast<off_t>(extent.end));
            } catch (const Error&) {
                // A file that is gone has no pages either.
            }
        }
    }
}

// All of it is advice, whose failure changes nothing in the trace.
void CacheLimit::run() {
    const auto start_writing = [](int file, off_t begin, off_t end) {
        sync_file_range(file, begin, end - begin, SYNC_FILE_RANGE_WRITE);
    };
    // From the file's start, since the kernel keeps any group of pages that the range covers only in part.
    const auto drop = [](int file, off_t begin, off_t end) {
        sync_file_range(file, begin, end - begin, SYNC_FILE_RANGE_WRITE_AND_WAIT);
        posix_fadvise(file, 0, end, POSIX_FADV_DONTNEED);
    };
    std::deque<Batch> kept;
    Batch dropped;
    std::unique_lock lock(mutex_);
    for (;;) {
        has_work_.wait(lock,
                       [this] { return is_ending_.load(std::memory_order_relaxed) || !closed_.empty(); });
        if (is_ending_.load(std::memory_order_relaxed)) return;
        kept.push_back(std::move(closed_.front()));
        closed_.pop_front();
        lock.unlock();
        for_each_file(kept.back(), start_writing);
        if (kept.size() > kept_batches) {
            // overlayfs ignores sync_file_range(). There the first try only starts the writing.
            for_each_file(dropped, drop);
            dropped = std::move(kept.front());
            kept.pop_front();
            for_each_file(dropped, drop);
        }
        lock.lock();
    }
}

}  // namespace furrow::collector
