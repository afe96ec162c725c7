#pragma once

#include <sys/syscall.h>
#include <unistd.h>

#include <utility>

namespace furrow::os {

/// Owns a file descriptor.
class Descriptor {
public:
    Descriptor() = default;
    explicit Descriptor(int number) noexcept : number_(number) {}
    Descriptor(Descriptor&& other) noexcept : number_(other.release()) {}
    Descriptor& operator=(Descriptor&& other) noexcept {
        Descriptor taken(other.release());
        std::swap(number_, taken.number_);
        return *this;
    }
    // The raw call, because close() is a cancellation point and this also runs in traced programs.
    ~Descriptor() {
        if (number_ >= 0) syscall(SYS_close, number_);
    }

    explicit operator bool() const noexcept { return number_ >= 0; }
    int get() const noexcept { return number_; }
    int release() noexcept { return std::exchange(number_, -1); }

private:
    int number_ = -1;
};

}  // namespace furrow::os
