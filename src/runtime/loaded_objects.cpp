#include "runtime/loaded_objects.hpp"

#include <elf.h>
#include <fcntl.h>

#include <cerrno>
#include <cstdio>

#include "os/descriptor.hpp"
#include "os/sandbox.hpp"

namespace furrow::runtime {
namespace {

constexpr std::string_view kernels_library = "[vdso]";
constexpr int file_flags = O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC;

/// The kernel marks the path of a file that is gone.
std::string_view without_mark(std::string_view path) noexcept {
    constexpr std::string_view mark = " (deleted)";
    if (path.ends_with(mark)) path.remove_suffix(mark.size());
    return path;
}

}  // namespace

Vector<char> read_memory_map() noexcept {
    constexpr size_t piece = 4096;
    Vector<char> maps;
    if (!os::may_make(os::Calls::reading_files)) return maps;
    const os::Descriptor file(open("/proc/thread-self/maps", O_RDONLY | O_CLOEXEC));
    for (ssize_t count = 1; file && count > 0 && maps.resize(maps.size() + piece);) {
        count = TEMP_FAILURE_RETRY(read(file.get(), maps.end() - piece, piece));
        maps.resize(maps.size() - piece + static_cast<size_t>(std::max<ssize_t>(count, 0)));
    }
    std::replace(maps.begin(), maps.end(), '\n', '\0');
    if (!maps.empty()) maps.end()[-1] = '\0';
    return maps;
}

std::optional<LoadedObject> describe_loaded(uint64_t base, const char* name, Vector<char>& path) noexcept {
    if (!os::may_make(os::Calls::reading_files) || !path.resize(PATH_MAX)) return std::nullopt;
    const os::Descriptor file(open(name, file_flags));
    Elf64_Ehdr header{};
    if (file && pread(file.get(), &header, sizeof header, 0) == sizeof header &&
        std::memcmp(&header, reinterpret_cast<const void*>(base), sizeof header) == 0) {
        // The path that the memory map has, which is absolute and without links.
        char link[48];
        std::snprintf(link, sizeof link, "/proc/thread-self/fd/%d", file.get());
        const ssize_t length = readlink(link, path.data(), path.size() - 1);
        LoadedObject object{
            .base = base,
            .path = length > 0 ? without_mark({path.data(), static_cast<size_t>(length)}) : name};
        describe_image(file.get(), 0, object);
        return object.size != 0 ? std::optional(object) : std::nullopt;
    }
    for (LoadedObjects objects; objects.advance();) {
        std::optional<LoadedObject> object = objects.base() == base ? objects.describe() : std::nullopt;
        if (!object) continue;
        path.resize(0);
        path.append(object->path);
        object->path = text_of(path);
        return object;
    }
    return std::nullopt;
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
        if (std::sscanf(line, "%lx-%*x %4s %lx %*s %*u %n", &start, access, &offset, &path_column) != 3)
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

std::string_view LoadedObjects::path() const noexcept { return without_mark(path_); }

std::optional<LoadedObject> LoadedObjects::describe() const noexcept {
    if (path_ == kernels_library) return LoadedObject{.base = base_, .path = "[linux-vdso.so.1]"};
    LoadedObject object{.base = base_, .path = path()};
    const os::Descriptor file(object.path != path_ ? -1 : open(path_.data(), file_flags));
    if (file) {
        describe_image(file.get(), 0, object);
    } else {
        // Through the kernel, since another thread may be unloading it.
        const os::Descriptor memory(open("/proc/thread-self/mem", O_RDONLY | O_CLOEXEC));
        describe_image(memory.get(), object.base, object);
    }
    return object.size != 0 ? std::optional(object) : std::nullopt;
}

}  // namespace furrow::runtime
