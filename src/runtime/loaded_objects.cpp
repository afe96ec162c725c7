#include "runtime/loaded_objects.hpp"

#include <fcntl.h>

#include <cerrno>
#include <cstdio>

#include "os/descriptor.hpp"
#include "runtime/vector.hpp"

namespace furrow::runtime {
namespace {

/// With a null byte in place of each line feed.
Vector<char> read_maps() noexcept {
    constexpr size_t piece = 4096;
    const os::Descriptor file(open("/proc/thread-self/maps", O_RDONLY | O_CLOEXEC));
    Vector<char> text;
    for (ssize_t count = 1; file && count > 0 && text.resize(text.size() + piece);) {
        count = TEMP_FAILURE_RETRY(read(file.get(), text.end() - piece, piece));
        text.resize(text.size() - piece + static_cast<size_t>(std::max<ssize_t>(count, 0)));
    }
    std::replace(text.begin(), text.end(), '\n', '\0');
    if (!text.empty()) text.end()[-1] = '\0';
    return text;
}

void describe(LoadedObject& object) noexcept {
    constexpr std::string_view deleted = " (deleted)";
    const bool is_deleted = object.path.ends_with(deleted);
    const os::Descriptor file(
        is_deleted ? -1 : open(object.path.data(), O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC));
    if (file) return describe_image(file.get(), 0, object);
    if (is_deleted) object.path.remove_suffix(deleted.size());
    // Through the kernel, since another thread may be unloading it.
    const os::Descriptor memory(open("/proc/thread-self/mem", O_RDONLY | O_CLOEXEC));
    describe_image(memory.get(), object.base, object);
}

}  // namespace

void for_each_loaded_object(void (*visit)(void*, const LoadedObject&), void* data) noexcept {
    const Vector<char> maps = read_maps();
    // The latest mapping of a file's start. It is an object once some of that file turns out to be code.
    LoadedObject object;
    for (const char* line = maps.begin(); line < maps.end(); line += std::strlen(line) + 1) {
        uint64_t start = 0;
        uint64_t offset = 0;
        char access[5] = {};
        int path_column = 0;
        if (std::sscanf(line, "%lx-%*x %4s %lx %*s %*s %n", &start, access, &offset, &path_column) != 3)
            continue;
        const std::string_view path = line + path_column;
        if (path == "[vdso]") visit(data, {.base = start, .path = "[linux-vdso.so.1]"});
        if (!path.starts_with('/') || access[3] != 'p') continue;
        // Some linkers map the start of a file once for each segment.
        if (offset == 0 && path != object.path) object = {.base = start, .path = path};
        if (access[2] != 'x' || path != object.path || object.base == 0) continue;
        LoadedObject described = object;
        describe(described);
        if (described.size != 0) visit(data, described);
        object.base = 0;
    }
}

}  // namespace furrow::runtime
