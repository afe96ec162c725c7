#pragma once

#include <cerrno>

namespace furrow::os {

/// Puts errno back as it was.
class ErrnoGuard {
public:
    ErrnoGuard() = default;
    ErrnoGuard(const ErrnoGuard&) = delete;
    ErrnoGuard& operator=(const ErrnoGuard&) = delete;
    ~ErrnoGuard() { errno = saved_; }

private:
    int saved_ = errno;
};

}  // namespace furrow::os
