#include "shm/registry.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>

#include "shm/buffer_files.hpp"

namespace furrow::shm {

RegistryEntry next_entry(std::string_view bytes, size_t offset) noexcept {
    const FileHeader start{Magic::registry};
    // Each false start costs a checksum of the size that it claims. Accidents leave only a few.
    constexpr int max_false_starts = 1024;
    for (int tries = 0; offset < bytes.size() && tries < max_false_starts; ++tries, ++offset) {
        const void* found = memmem(bytes.data() + offset, bytes.size() - offset, &start, sizeof start);
        if (found == nullptr) break;
        offset = static_cast<size_t>(static_cast<const char*>(found) - bytes.data());
        const Blob blob =
            Blob::find({bytes.data() + offset, bytes.size() - offset}, Magic::registry, largest_description);
        if (blob) return {offset, blob};
    }
    return {};
}

bool append_entries(int registry, std::string_view entries, uint32_t largest) noexcept {
    struct stat status {};
    if (fstat(registry, &status) != 0) return false;
    const uint64_t new_size = static_cast<uint64_t>(status.st_size) + entries.size();
    if (new_size > largest || new_size > max_file_size()) {
        errno = EFBIG;
        return false;
    }
    // A short write means a full file system.
    errno = ENOSPC;
    return TEMP_FAILURE_RETRY(write(registry, entries.data(), entries.size())) == std::ssize(entries);
}

}  // namespace furrow::shm
