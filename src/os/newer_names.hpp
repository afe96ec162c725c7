#pragma once

#include <sched.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

// What glibc 2.28 and the headers of Linux 4.18 lack. Code that runs in traced programs builds with those.

#ifndef AT_MINSIGSTKSZ
#define AT_MINSIGSTKSZ 51
#endif
#ifndef CLONE_NEWTIME
#define CLONE_NEWTIME 0x80
#endif
#ifndef MREMAP_DONTUNMAP
#define MREMAP_DONTUNMAP 4
#endif

namespace furrow::os {

/// Commands of membarrier().
inline constexpr int abort_sequences = 1 << 7;
inline constexpr int register_to_abort_sequences = 1 << 8;

/// gettid().
inline pid_t thread_id() noexcept { return static_cast<pid_t>(syscall(SYS_gettid)); }

}  // namespace furrow::os
