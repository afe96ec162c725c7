// A part of libfurrow-profile.so: the calls that wait for files, sockets and pipes.

#include <poll.h>
#include <sys/select.h>

#include <algorithm>
#include <cstdio>
#include <cstring>
#include <span>

#include "preload/profile/tick_signal.hpp"
#include "preload/profile/waits.hpp"

using namespace furrow::preload;

namespace {

Wait for_file(int descriptor) noexcept { return {.kind = Awaited::file, .descriptor = descriptor}; }

/// The entries are read only after a call that has succeeded with them.
Wait for_poll(const pollfd* entries, nfds_t count, int result) noexcept {
    if (count == 0) return {Awaited::sleep};
    if (result < 0) return {Awaited::poll};
    const std::span all(entries, count);
    const auto ready = std::ranges::find_if(all, [](const pollfd& each) { return each.revents != 0; });
    return count == 1 ? for_file(all[0].fd) : ready != all.end() ? for_file(ready->fd) : Wait{Awaited::poll};
}

Wait for_select(int count, const fd_set* reading, const fd_set* writing, int result) noexcept {
    for (const fd_set* set : {reading, writing}) {
        for (int number = 0; result > 0 && set != nullptr && number < std::min(count, FD_SETSIZE); ++number) {
            if (FD_ISSET(number, set)) return for_file(number);
        }
    }
    return {count == 0 ? Awaited::sleep : Awaited::poll};
}

Wait for_path(const char* path, int result) noexcept {
    return {.kind = Awaited::file, .name = result >= 0 || errno != EFAULT ? path : nullptr};
}

int descriptor_of(FILE* stream) noexcept { return stream != nullptr ? stream->_fileno : -1; }

}  // namespace

/// For a function whose first parameter is the descriptor `file`.
#define FURROW_ON_FILE(Result, name, parameters, arguments) \
    FURROW_BLOCKING(Result, name, parameters, arguments, for_file(file))

// Pointers are passed on as they are, so their types do not matter. The names with _chk are those of
// fortified builds.
// clang-format off
FURROW_ON_FILE(ssize_t, read, (int file, void* to, size_t size), (file, to, size))
FURROW_ON_FILE(ssize_t, __read_chk, (int file, void* to, size_t size, size_t room), (file, to, size, room))
FURROW_ON_FILE(ssize_t, write, (int file, const void* from, size_t size), (file, from, size))
FURROW_ON_FILE(ssize_t, readv, (int file, const void* parts, int count), (file, parts, count))
FURROW_ON_FILE(ssize_t, writev, (int file, const void* parts, int count), (file, parts, count))
FURROW_ON_FILE(ssize_t, pread, (int file, void* to, size_t size, off_t at), (file, to, size, at))
FURROW_ON_FILE(ssize_t, pread64, (int file, void* to, size_t size, off_t at), (file, to, size, at))
FURROW_ON_FILE(ssize_t, pwrite, (int file, const void* from, size_t size, off_t at), (file, from, size, at))
FURROW_ON_FILE(ssize_t, pwrite64, (int file, const void* from, size_t size, off_t at), (file, from, size, at))
FURROW_ON_FILE(ssize_t, preadv, (int file, const void* parts, int count, off_t at), (file, parts, count, at))
FURROW_ON_FILE(ssize_t, pwritev, (int file, const void* parts, int count, off_t at), (file, parts, count, at))
FURROW_ON_FILE(ssize_t, sendfile, (int file, int source, off_t* at, size_t size), (file, source, at, size))
FURROW_ON_FILE(ssize_t, recv, (int file, void* to, size_t size, int flags), (file, to, size, flags))
FURROW_ON_FILE(ssize_t, __recv_chk, (int file, void* to, size_t size, size_t room, int flags), (file, to, size, room, flags))
FURROW_ON_FILE(ssize_t, recvfrom, (int file, void* to, size_t size, int flags, void* peer, void* peer_size),
               (file, to, size, flags, peer, peer_size))
FURROW_ON_FILE(ssize_t, recvmsg, (int file, void* message, int flags), (file, message, flags))
FURROW_ON_FILE(ssize_t, send, (int file, const void* from, size_t size, int flags), (file, from, size, flags))
FURROW_ON_FILE(ssize_t, sendto, (int file, const void* from, size_t size, int flags, const void* peer, unsigned peer_size),
               (file, from, size, flags, peer, peer_size))
FURROW_ON_FILE(ssize_t, sendmsg, (int file, const void* message, int flags), (file, message, flags))
FURROW_ON_FILE(int, accept, (int file, void* peer, void* peer_size), (file, peer, peer_size))
FURROW_ON_FILE(int, accept4, (int file, void* peer, void* peer_size, int flags), (file, peer, peer_size, flags))
FURROW_ON_FILE(int, connect, (int file, const void* peer, unsigned peer_size), (file, peer, peer_size))
FURROW_ON_FILE(int, fsync, (int file), (file))
FURROW_ON_FILE(int, fdatasync, (int file), (file))
FURROW_ON_FILE(int, flock, (int file, int operation), (file, operation))
FURROW_ON_FILE(int, lockf, (int file, int command, off_t size), (file, command, size))

// Both architectures pass the mode alike whether or not a function is variadic.
FURROW_BLOCKING(int, open, (const char* path, int flags, unsigned mode), (path, flags, mode), for_path(path, result))
FURROW_BLOCKING(int, open64, (const char* path, int flags, unsigned mode), (path, flags, mode), for_path(path, result))
FURROW_BLOCKING(int, openat, (int folder, const char* path, int flags, unsigned mode), (folder, path, flags, mode),
                for_path(path, result))
FURROW_BLOCKING(int, openat64, (int folder, const char* path, int flags, unsigned mode), (folder, path, flags, mode),
                for_path(path, result))

FURROW_BLOCKING(int, poll, (pollfd* files, nfds_t count, int time), (files, count, time), for_poll(files, count, result))
FURROW_BLOCKING(int, __poll_chk, (pollfd* files, nfds_t count, int time, size_t room), (files, count, time, room),
                for_poll(files, count, result))
FURROW_BLOCKING(int, ppoll, (pollfd* files, nfds_t count, const void* time, const void* mask), (files, count, time, CallsMask(mask)),
                for_poll(files, count, result))
FURROW_BLOCKING(int, select, (int count, fd_set* in, fd_set* out, fd_set* odd, void* time), (count, in, out, odd, time),
                for_select(count, in, out, result))
FURROW_BLOCKING(int, pselect, (int count, fd_set* in, fd_set* out, fd_set* odd, const void* time, const void* mask),
                (count, in, out, odd, time, CallsMask(mask)), for_select(count, in, out, result))
FURROW_BLOCKING(int, epoll_wait, (int file, void* events, int count, int time), (file, events, count, time), Awaited::poll)
FURROW_BLOCKING(int, epoll_pwait, (int file, void* events, int count, int time, const void* mask),
                (file, events, count, time, CallsMask(mask)), Awaited::poll)

// libc's own calls from these to the former pass the helper by.
FURROW_BLOCKING(int, __uflow, (FILE* stream), (stream), for_file(descriptor_of(stream)))
FURROW_BLOCKING(int, __overflow, (FILE* stream, int byte), (stream, byte), for_file(descriptor_of(stream)))
FURROW_BLOCKING(int, fflush, (FILE* stream), (stream), for_file(descriptor_of(stream)))
FURROW_BLOCKING(int, getaddrinfo, (const char* host, const char* service, const void* hints, void* found),
                (host, service, hints, found), .kind = Awaited::file, .name = "the resolver of host names")
// clang-format on

/// For a function of `stream`. It is not timed while the buffer has `needed` bytes, as `available` counts
/// them.
#define FURROW_ON_STREAM(Result, name, parameters, arguments, available, needed)               \
    namespace {                                                                                \
    constinit Next<Result parameters> next_##name{#name};                                      \
    [[gnu::constructor]] void find_##name() { find_early(next_##name); }                       \
    }                                                                                          \
    extern "C" FURROW_VISIBLE Result profiled_##name parameters __asm__(#name);                \
    Result profiled_##name parameters {                                                        \
        if (stream == nullptr || available(*stream) >= (needed)) return next_##name arguments; \
        return timed(                                                                          \
            callers_frame(), [&] { return next_##name arguments; },                            \
            [&](Result /*result*/) { return for_file(descriptor_of(stream)); });               \
    }

namespace {

/// Relaxed: another thread may be using the stream, and then this is only a worse guess.
size_t bytes_between(char* const& begin, char* const& end) noexcept {
    return std::max<ptrdiff_t>(
        __atomic_load_n(&end, __ATOMIC_RELAXED) - __atomic_load_n(&begin, __ATOMIC_RELAXED), 0);
}
size_t unread(const FILE& stream) noexcept { return bytes_between(stream._IO_read_ptr, stream._IO_read_end); }
size_t unfilled(const FILE& stream) noexcept {
    return bytes_between(stream._IO_write_ptr, stream._IO_write_end);
}

}  // namespace

// clang-format off
FURROW_ON_STREAM(size_t, fread, (void* to, size_t size, size_t count, FILE* stream), (to, size, count, stream), unread, size * count)
FURROW_ON_STREAM(size_t, fread_unlocked, (void* to, size_t size, size_t count, FILE* stream), (to, size, count, stream),
                 unread, size * count)
FURROW_ON_STREAM(char*, fgets, (char* to, int size, FILE* stream), (to, size, stream), unread, 1)
FURROW_ON_STREAM(char*, __fgets_chk, (char* to, size_t room, int size, FILE* stream), (to, room, size, stream), unread, 1)
FURROW_ON_STREAM(ssize_t, __getdelim, (char** line, size_t* size, int end, FILE* stream), (line, size, end, stream), unread, 1)
FURROW_ON_STREAM(size_t, fwrite, (const void* from, size_t size, size_t count, FILE* stream), (from, size, count, stream),
                 unfilled, size * count)
FURROW_ON_STREAM(size_t, fwrite_unlocked, (const void* from, size_t size, size_t count, FILE* stream),
                 (from, size, count, stream), unfilled, size * count)
FURROW_ON_STREAM(int, fputs, (const char* text, FILE* stream), (text, stream), unfilled, std::strlen(text))
// clang-format on
