#pragma once

namespace furrow::runtime {

/// mlockall() for the program's own memory: the buffers are not locked, and do not count against its limit.
/// `lock_all` is libc's function.
int lock_all_but_buffers(int flags, int (*lock_all)(int)) noexcept;

}  // namespace furrow::runtime
