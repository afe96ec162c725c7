// Finds out which file, or which block of shared memory, an address lies in.

#include <fcntl.h>
#include <sys/syscall.h>

#include <atomic>

#include "os/errno_guard.hpp"
#include "os/sandbox.hpp"
#include "runtime/for_helpers.hpp"
#include "runtime/memory_map_line.hpp"

namespace furrow::runtime {
namespace {

/// Relaxed, both: `check` is the block's address combined with `place`, so a mix of two entries is no match.
struct KnownBlock {
    std::atomic<uint64_t> check;
    std::atomic<uint64_t> place;
};
constinit KnownBlock known_blocks[1024]{};

/// Not through libc's open() and read(), where a thread could be cancelled.
[[gnu::noinline]] uint64_t look_up_block(uint64_t block) noexcept {
    const os::ErrnoGuard keep_errno;
    if (!os::may_make(os::Calls::reading_files)) return 0;
    const long file = syscall(SYS_openat, AT_FDCWD, "/proc/thread-self/maps", O_RDONLY | O_CLOEXEC);
    if (file < 0) return 0;
    std::optional<uint64_t> place;
    char bytes[512];
    char line[96];
    size_t length = 0;
    for (long size = 0; !place && (size = syscall(SYS_read, file, bytes, sizeof bytes)) > 0;) {
        for (const char* letter = bytes; letter < bytes + size && !place; ++letter) {
            if (*letter == '\n') place = place_in({line, std::exchange(length, 0)}, block);
            if (*letter != '\n' && length < sizeof line) line[length++] = *letter;
        }
    }
    syscall(SYS_close, file);
    return place.value_or(0);
}

}  // namespace
}  // namespace furrow::runtime

uint64_t furrow_adapter_shared_place(const void* address) {
    using namespace furrow::runtime;
    const uint64_t offset = reinterpret_cast<uintptr_t>(address) % smallest_page;
    const uint64_t block = reinterpret_cast<uintptr_t>(address) - offset;
    KnownBlock& known = known_blocks[block / smallest_page % std::size(known_blocks)];
    uint64_t place = known.place.load(std::memory_order_relaxed);
    if (known.check.load(std::memory_order_relaxed) != (block ^ place)) {
        place = look_up_block(block);
        known.place.store(place, std::memory_order_relaxed);
        known.check.store(block ^ place, std::memory_order_relaxed);
    }
    return place == 0 ? 0 : place + offset;
}
