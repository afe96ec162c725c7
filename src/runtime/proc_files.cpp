#include "runtime/proc_files.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <sys/syscall.h>

#include "os/descriptor.hpp"
#include "shm/blob.hpp"

namespace furrow::runtime {

// Not opendir(), which would call the program's malloc().
Vector<char> read_names(const char* path) noexcept {
    Vector<char> names;
    const os::Descriptor folder(open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC));
    alignas(dirent64) char entries[1024];
    for (ssize_t size = 0;
         folder && (size = syscall(SYS_getdents64, folder.get(), entries, sizeof entries)) > 0;) {
        for (const char* at = entries; at < entries + size;
             at += shm::load<uint16_t>(at + offsetof(dirent64, d_reclen))) {
            const std::string_view name = at + offsetof(dirent64, d_name);
            if (name != "." && name != "..") names.append({name.data(), name.size() + 1});
        }
    }
    return names;
}

bool read_line(const char* path, std::span<char> line) noexcept {
    bool is_read = false;
    for_each_line(path, [&](const char* text) {
        if (!std::exchange(is_read, true))
            *std::copy_n(text, strnlen(text, line.size() - 1), line.begin()) = '\0';
    });
    return is_read;
}

}  // namespace furrow::runtime
