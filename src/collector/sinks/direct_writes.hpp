#pragma once

#include <mutex>

#include "os/clock.hpp"
#include "os/directory.hpp"

namespace furrow::collector {

/// Writes large packets past the page cache, for a fraction of the processor time, as long as the disk is
/// quick. The caller waits for the disk, so this is only for channels that lose no event by that. Any thread
/// may call it.
class DirectWrites {
public:
    /// Of a write's memory, offset and size, in bytes. A disk that needs more refuses, and is not asked
    /// again.
    static constexpr size_t alignment = 4096;
    /// Below this many bytes the wait for the disk outweighs the saving.
    static constexpr size_t smallest_packet = 256U << 10U;

    /// Whether the next `size` bytes should be written directly.
    bool is_worthwhile(size_t size);
    /// Returns false if the bytes must go through the cache after all, which also tells the reason for a
    /// failure.
    bool write(const os::Directory& folder, const std::string& name, uint64_t offset, std::string_view bytes);

    /// Gives up on the disk for a while if it takes too long.
    void note_time(size_t size, uint64_t nanoseconds);

private:
    static constexpr int64_t largest_credit = 50 * os::millisecond;

    std::mutex mutex_;
    bool is_refused_ = false;
    /// How much longer than its allowance the disk may yet take, in nanoseconds.
    int64_t credit_ = largest_credit;
    /// How many bytes go through the cache before the disk is tried again.
    uint64_t bytes_until_retry_ = 0;
};

}  // namespace furrow::collector
