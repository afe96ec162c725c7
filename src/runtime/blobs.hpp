#pragma once

#include <sys/stat.h>
#include <unistd.h>

#include "runtime/vector.hpp"
#include "shm/blob.hpp"

// Blobs in the runtime's own memory.
namespace furrow::runtime {

/// The registry entry that `write(BlobWriter&)` makes. Empty if it is too large, or there is no memory.
template <typename Write>
Vector<char> make_entry(shm::EntryKind kind, Write write) noexcept {
    shm::BlobWriter measure;
    write(measure);
    Vector<char> bytes;
    if (measure.size() > shm::largest_description || !bytes.resize(measure.size())) return {};
    shm::BlobWriter writer({bytes.data(), bytes.size()});
    write(writer);
    if (!writer.finish(shm::Magic::registry, static_cast<uint32_t>(kind))) return {};
    return bytes;
}

/// A file's bytes from `offset` on. Empty if that fails or the file has more than `largest`.
inline Vector<char> read_from(int file, size_t offset, size_t largest) noexcept {
    struct stat status {};
    Vector<char> bytes;
    if (fstat(file, &status) != 0) return {};
    const auto size = static_cast<size_t>(status.st_size);
    if (size <= offset || size > largest || !bytes.resize(size - offset)) return {};
    const ssize_t count =
        TEMP_FAILURE_RETRY(pread(file, bytes.data(), bytes.size(), static_cast<off_t>(offset)));
    bytes.resize(count < 0 ? 0 : static_cast<size_t>(count));
    return bytes;
}

}  // namespace furrow::runtime
