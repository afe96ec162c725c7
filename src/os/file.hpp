#pragma once

#include <fcntl.h>
#include <sys/stat.h>

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>

#include "os/descriptor.hpp"

namespace furrow::os {

/// Throws a SystemError, "cannot ACTION PATH/NAME". It reads errno before anything allocates.
[[noreturn]] void fail_to(const char* action, const std::filesystem::path& path, std::string_view name = {});

/// An open file that knows its name. Each method throws a SystemError that names the file.
class File {
public:
    File() = default;
    /// O_CLOEXEC is always added to `flags`.
    File(std::filesystem::path path, int flags, mode_t mode = 0666);
    /// Takes over a descriptor; `path` serves in messages.
    File(Descriptor descriptor, std::filesystem::path path) noexcept
        : descriptor_(std::move(descriptor)), path_(std::move(path)) {}

    explicit operator bool() const noexcept { return static_cast<bool>(descriptor_); }
    int descriptor() const noexcept { return descriptor_.get(); }
    const std::filesystem::path& path() const noexcept { return path_; }

    /// The same file, under another name in messages.
    File renamed(std::filesystem::path path) && noexcept { return {std::move(descriptor_), std::move(path)}; }

    struct stat status() const;
    uint64_t size() const { return static_cast<uint64_t>(status().st_size); }
    void resize(uint64_t size) const;
    /// Whether another open file holds flock()'s exclusive lock.
    bool is_locked() const noexcept;

    /// A mark that says "someone is reading this", and keeps nobody out. It lasts while the file is open, and
    /// has nothing to do with flock(). A file system without locks takes none.
    void mark_as_read() const noexcept;
    bool is_marked_as_read() const noexcept;

    /// Returns how many bytes were read, which is less than `size` only at the end of the file.
    size_t read_at(uint64_t offset, void* destination, size_t size) const;
    /// Reads up to the end, whatever size the file claims to have.
    std::string read_all() const;

    void write(std::string_view bytes) const;
    void write_at(uint64_t offset, std::string_view bytes) const;

private:
    Descriptor descriptor_;
    std::filesystem::path path_;
};

inline std::string read_file(const std::filesystem::path& path) { return File(path, O_RDONLY).read_all(); }

/// The bytes of a trivially copyable object, to be written.
template <typename Object>
std::string_view bytes_of(const Object& object) noexcept {
    static_assert(std::is_trivially_copyable_v<Object>);
    return {reinterpret_cast<const char*>(&object), sizeof object};
}

}  // namespace furrow::os
