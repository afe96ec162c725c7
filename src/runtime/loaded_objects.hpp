#pragma once

#include <climits>
#include <cstdint>
#include <optional>
#include <string_view>

#include "runtime/vector.hpp"

// The executable and the shared libraries of this process. They come from /proc rather than from the dynamic
// loader, whose lock a forked child may find held for ever. Under the runtime's lock.
namespace furrow::runtime {

struct LoadedObject {
    uint64_t base = 0;
    uint64_t size = 0;
    std::string_view path;
    bool is_position_independent = false;
    uint8_t build_id[64] = {};
    size_t build_id_size = 0;
    /// The name of its separate file of debug information, with a null byte; empty if it has none.
    char debug_link[NAME_MAX + 1] = {};
    uint32_t debug_link_checksum = 0;
};

/// Fills in all but the base and the path, from an ELF file or, if `start` is not 0, from the process's
/// memory. Nothing in the image is trusted; if it makes no sense the size stays 0.
void describe_image(int file, uint64_t start, LoadedObject& object) noexcept;

/// The lines of /proc/self/maps, with a null byte in place of each line feed.
Vector<char> read_memory_map() noexcept;

/// Describes the object that the loader has at `base`, from the file that it calls `name`. Scans the other
/// objects only if that file is gone or replaced. `path` gets the text that the result points to.
std::optional<LoadedObject> describe_loaded(uint64_t base, const char* name, Vector<char>& path) noexcept;

/// Iterates over the objects that were loaded at its construction, in the order of their addresses.
class LoadedObjects {
public:
    LoadedObjects() noexcept : maps_(read_memory_map()) {}

    /// Moves to the next object; the first call moves to the first. Returns false after the last.
    bool advance() noexcept;
    void rewind() noexcept {
        position_ = 0;
        path_ = {};
    }
    uint64_t base() const noexcept { return base_; }
    /// Distinguishes this object from a later one that is loaded at the same base.
    std::string_view path() const noexcept;
    /// Reads the file. Gives none if that is no ELF object.
    std::optional<LoadedObject> describe() const noexcept;

private:
    Vector<char> maps_;
    size_t position_ = 0;
    uint64_t base_ = 0;
    std::string_view path_;
    bool is_past_start_ = false;
};

}  // namespace furrow::runtime
