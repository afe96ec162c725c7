#include "runtime/loaded_objects.hpp"

#include <fcntl.h>

#include <cerrno>
#include <cstdio>

#include "os/descriptor.hpp"

namespace furrow::runtime {
namespace {

constexpr std::string_view kernels_library = "[vdso]";

}  // namespace

LoadedObjects::LoadedObjects() noexcept {
    constexpr size_t piece = 4096;
    const os::Descriptor file(open("/proc/thread-self/maps", O_RDONLY | O_CLOEXEC));
    for (ssize_t count = 1; file && count > 0 && maps_.resize(maps_.size() + piece);) {
        count = TEMP_FAILURE_RETRY(read(file.get(), maps_.end() - piece, piece));
        maps_.resize(maps_.size() - piece + static_cast<size_t>(std::max<ssize_t>(count, 0)));
    }
    std::replace(maps_.begin(), maps_.end(), '\n', '\0');
    if (!maps_.empty()) maps_.end()[-1] = '\0';
}

// The latest mapping of a file's start is an object once some of that file turns out to be code.
bool LoadedObjects::advance() noexcept {
    base_ = 0;
    while (position_ < maps_.size()) {
        const char* line = &maps_[position_];
        position_ += std::strlen(line) + 1;
        uint64_t start = 0;
        uint64_t offset = 0;
        char access[5] = {};
        int path_column = 0;
        if (std::sscanf(line, "%lx-%*x %4s %lx %*s %lu %n", &start, access, &offset, &inode_, &path_column) !=
            4)
            continue;
        const std::string_view path = line + path_column;
        if ((!path.starts_with('/') && path != kernels_library) || access[3] != 'p' || access[0] != 'r')
            continue;
        // Some linkers map the start of a file once for each segment. After a mapping of a later part, it is
        // another copy, as in another namespace.
        if (std::exchange(is_past_start_, offset != 0) ? offset == 0 : offset == 0 && path != path_) {
            base_ = start;
            path_ = path;
        }
        if (access[2] == 'x' && path == path_ && base_ != 0) return true;
    }
    return false;
}

std::optional<LoadedObject> LoadedObjects::describe() const noexcept {
    constexpr std::string_view deleted = " (deleted)";
    if (path_ == kernels_library) return LoadedObject{.base = base_, .path = "[linux-vdso.so.1]"};
    LoadedObject object{.base = base_, .path = path_};
    const bool is_deleted = path_.ends_with(deleted);
    const os::Descriptor file(is_deleted ? -1
                                         : open(path_.data(), O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC));
    if (file) {
        describe_image(file.get(), 0, object);
    } else {
        if (is_deleted) object.path.remove_suffix(deleted.size());
        // Through the kernel, since another thread may be unloading it.
        const os::Descriptor memory(open("/proc/thread-self/mem", O_RDONLY | O_CLOEXEC));
        describe_image(memory.get(), object.base, object);
    }
    return object.size != 0 ? std::optional(object) : std::nullopt;
}

}  // namespace furrow::runtime
