#include "symbols/runtime_blocks.hpp"

#include <algorithm>
#include <span>

#include "symbols/names.hpp"

namespace furrow::symbols {
namespace {

/// What the libraries allocate for themselves: streams' buffers, finished threads' storage, the loader's
/// tables, the locale and the time zone.
bool is_keeper(const Frame* frame) {
    constexpr std::string_view keepers[] = {
        // glibc
        "_IO_file_doallocate", "_IO_wfile_doallocate", "_dl_allocate_tls", "__tls_get_addr",
        "_dl_find_object_update", "_dl_resize_dtv", "setlocale", "tzset", "localtime", "localtime_r",
        "__tz_convert", "__new_exitfn",
        // libstdc++
        "std::ios_base::sync_with_stdio(bool)",
        // Rust
        "std::io::stdio::stdin", "std::io::stdio::stdout", "std::io::stdio::_print"};
    // LTTng's headers make a program open the tracer's library, from 2.13 on and before.
    if (frame->function.starts_with("lttng_ust__tracepoints__") ||
        frame->function.starts_with("__tracepoints__"))
        return true;
    return frame->author == Author::runtime &&
           std::ranges::find(keepers, frame->function) != std::end(keepers);
}

bool is_loader(const Frame* frame) { return base_name(frame->binary).starts_with("ld-"); }

/// A stack with only the runtime's frames may still be the user's `new`, cut short as the `ip` context gives
/// it. A frame of the loader or the tracer rules that out.
bool is_loader_or_tracer(const Frame* frame) {
    const std::string_view name = base_name(frame->binary);
    return is_loader(frame) || name.starts_with("liblttng-ust") || name.starts_with("libfurrow");
}

/// libstdc++ sets memory aside for the exceptions that are thrown when none is left. Its constructor lies in
/// whichever binary has the library linked in. If that is stripped, the size and the caller tell the block.
bool is_emergency_pool(const Frames& stack, uint64_t size) {
    constexpr uint64_t size_until_gcc_12 = 72'704;
    constexpr uint64_t size_from_gcc_13 = 73'728;
    if (std::ranges::count(stack, "_GLOBAL__sub_I_eh_alloc.cc", &Frame::function) > 0) return true;
    return (size == size_until_gcc_12 || size == size_from_gcc_13) && stack.size() > 1 &&
           stack[0]->function.empty() && (is_loader(stack[1]) || stack[1]->function == "__libc_start_main");
}

/// Rust's library runs its own start-up code, and then the program's main() behind a frame that marks it.
bool is_start_of_rust(std::span<const Frame* const> library_frames) {
    const auto has = [&](std::string_view part) {
        return std::ranges::any_of(library_frames, [&](const Frame* frame) {
            return frame->function.find(part) != std::string::npos;
        });
    };
    return has("std::rt::lang_start_internal") && !has("__rust_begin_short_backtrace");
}

}  // namespace

bool is_kept_by_runtime(const Frames& stack, uint64_t size) {
    if (stack.empty()) return false;
    const std::span to_own = std::span(stack).first(own_place(stack) + 1);
    return (to_own.back()->author == Author::runtime && std::ranges::any_of(stack, is_loader_or_tracer)) ||
           std::ranges::any_of(to_own, is_keeper) || is_emergency_pool(stack, size) ||
           is_start_of_rust(to_own);
}

}  // namespace furrow::symbols
