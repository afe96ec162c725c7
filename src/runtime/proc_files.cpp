#include "runtime/proc_files.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <sys/syscall.h>

#include "os/descriptor.hpp"
#include "os/sandbox.hpp"
#include "shm/blob.hpp"

namespace furrow::runtime {

// Not opendir(), which would call the program's malloc().
Vector<char> read_names(const char* path) noexcept {
    Vector<char> names;
    const os::Descriptor folder(open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC));
    alignas(dirent64) char entries[1024];
    for (ssize_t size = 0; folder && (size = getdents64(folder.get(), entries, sizeof entries)) > 0;) {
        for (const char* at = entries; at < entries + size;
             at += shm::load<uint16_t>(at + offsetof(dirent64, d_reclen))) {
            const std::string_view name = at + offsetof(dirent64, d_name);
            if (name != "." && name != "..") names.append({name.data(), name.size() + 1});
        }
    }
    return names;
}

bool read_line(const char* path, std::span<char> line) noexcept {
    if (!os::may_make(os::Calls::reading_files)) return false;
    const long file = syscall(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC);
    if (file < 0) return false;
    const long size = syscall(SYS_read, file, line.data(), line.size());
    syscall(SYS_close, file);
    if (size > 0) line[static_cast<size_t>(size) - 1] = '\0';
    return size > 0;
}

}  // namespace furrow::runtime
