#include "collector/sinks/direct_writes.hpp"

#include "os/error.hpp"

namespace furrow::collector {

bool DirectWrites::is_worthwhile(size_t size) {
    const std::lock_guard lock(mutex_);
    if (bytes_until_retry_ == 0) return !is_refused_;
    bytes_until_retry_ -= std::min<uint64_t>(bytes_until_retry_, size);
    return false;
}

bool DirectWrites::write(const os::Directory& folder, const std::string& name, uint64_t offset,
                         std::string_view bytes) {
    if (offset % alignment != 0 || bytes.size() % alignment != 0) return false;
    const uint64_t start = os::monotonic_now();
    try {
        folder.open(name, O_WRONLY | O_DIRECT).write_at(offset, bytes);
    } catch (const SystemError& error) {
        const std::lock_guard lock(mutex_);
        is_refused_ = is_refused_ || error.number() == EINVAL;
        return false;
    }
    note_time(bytes.size(), os::monotonic_now() - start);
    return true;
}

void DirectWrites::note_time(size_t size, uint64_t nanoseconds) {
    // 500 MB/s. With a slower disk, programs wait less if the cache takes their bursts.
    constexpr uint64_t allowance_per_byte = 2;
    constexpr uint64_t pause = 1U << 30U;
    const std::lock_guard lock(mutex_);
    credit_ =
        std::min(largest_credit, credit_ + static_cast<int64_t>(size * allowance_per_byte - nanoseconds));
    if (credit_ >= 0) return;
    credit_ = largest_credit;
    bytes_until_retry_ = pause;
}

}  // namespace furrow::collector
