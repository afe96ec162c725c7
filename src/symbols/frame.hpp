#pragma once

#include <compare>
#include <cstdint>
#include <string>
#include <vector>

namespace furrow::symbols {

/// The path of a Module of generated code.
inline constexpr const char* generated_code_name = "[generated]";
/// The functions of Modules without a path, which stand for frames that a stack lacks.
inline constexpr const char* missing_frames_name = "(missing frames)";
inline constexpr const char* kernel_name = "(kernel)";

/// An executable or a library, as a trace describes it.
struct Module {
    std::string path;
    /// In lower-case hexadecimal; empty if unknown.
    std::string build_id = {};
    std::string debug_link = {};
    uint32_t debug_link_checksum = 0;
    /// What it takes in memory, and when the trace first shows it, in nanoseconds since the epoch. They stand
    /// in for a build id. Zero if unknown.
    uint64_t size = 0;
    int64_t seen_at = 0;
    bool is_position_independent = true;
    bool is_executable = false;
    /// Whether the process that has it mapped runs one of the system's programs.
    bool serves_system_program = false;
    /// If set, it is no file, but this one function: generated code, or one of the names below.
    std::string function = {};

    auto operator<=>(const Module&) const = default;  // NOLINT(modernize-use-nullptr): it misreads the 0
};

/// An address in a process, with what was mapped there.
struct Location {
    /// Null if the trace does not tell.
    const Module* module = nullptr;
    /// From the module's first byte.
    uint64_t offset = 0;
    uint64_t address = 0;
};

/// Whose code a frame is, from the most to the least likely to be at fault.
enum class Author : uint8_t {
    user,
    /// A library that is installed in the system's folders, unless the program is too; or a crate that Cargo
    /// has fetched.
    system,
    /// A function that allocates for its caller, as xmalloc() does.
    allocator_wrapper,
    /// The libraries of C, C++ and Rust with their templates, the loader, allocators and the tracer.
    runtime,
};

/// A place in the source. Its text comes from traces and binaries, and may be any bytes.
struct Frame {
    /// Demangled. Empty if unknown, as are the file and the binary.
    std::string function = {};
    std::string file = {};
    /// Zero if unknown.
    uint32_t line = 0;
    std::string binary = {};
    /// In the binary, as addr2line takes it; without a binary, in the process.
    uint64_t address = 0;
    /// Whether the compiler copied it into the next frame.
    bool is_inlined = false;
    bool is_rust = false;
    Author author = Author::user;

    /// The function, or else "libshop.so+0x1a2b", or else "0x7f001a2b".
    std::string name() const;
};

/// Innermost first. Equal places in the source are the same Frame, which lasts as long as its Symbolizer.
using Frames = std::vector<const Frame*>;

/// The innermost of the frames that are most likely the user's own, outside of any wrapper of the allocator;
/// null if there are no frames.
const Frame* own_frame(const Frames& frames);
/// The index of own_frame(); zero if there are no frames.
size_t own_place(const Frames& frames);

/// The frames after the first, without those of the runtime, such as std::function's or what calls main(),
/// unless the first is one too.
Frames callers_in(const Frames& stack);

}  // namespace furrow::symbols
