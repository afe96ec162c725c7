#pragma once

#include <condition_variable>
#include <deque>
#include <map>
#include <memory>
#include <thread>

#include "os/directory.hpp"

namespace furrow::collector {

/// Keeps a long trace from filling the page cache, where it would push out the traced program's own files. It
/// has the kernel write the newest bytes soon, and drop the older ones. A thread of its own waits for the
/// disk, so while that is slow the cache still takes what the lanes could not hold.
class CacheLimit {
public:
    CacheLimit() = default;
    CacheLimit(const CacheLimit&) = delete;
    ~CacheLimit();

    /// Notes `size` bytes at `offset` that have gone into the cache. Any thread may call it.
    void note(const std::shared_ptr<const os::Directory>& folder, const std::string& name, uint64_t offset,
              uint64_t size);

private:
    struct Extent {
        uint64_t begin;
        uint64_t end;
    };
    /// By folder and name. Files are not held open, which would keep the space of deleted ones.
    using Batch = std::map<std::shared_ptr<const os::Directory>, std::map<std::string, Extent>>;

    template <typename Action>
    void for_each_file(const Batch& batch, Action action) const;
    void run();

    std::mutex mutex_;
    std::condition_variable has_work_;
    Batch open_;
    uint64_t open_bytes_ = 0;
    /// The oldest first. The thread has yet to see them.
    std::deque<Batch> closed_;
    /// Stored under the mutex. Relaxed: a late look only costs one more file's work.
    std::atomic<bool> is_ending_{false};
    std::thread thread_;
};

}  // namespace furrow::collector
