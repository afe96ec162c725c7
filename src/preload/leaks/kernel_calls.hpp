#pragma once

#include <fcntl.h>
#include <sys/syscall.h>

#include <cstdint>
#include <span>
#include <string_view>

// System calls that pass by libc. They set no errno, are no points of cancellation, and no helper sees them.
namespace furrow::preload {

/// Returns the negative of an error's number.
template <typename... Arguments>
[[gnu::always_inline]] inline long kernel_call(long number, Arguments... arguments) noexcept {
    const long words[6] = {(long)arguments...};
#if defined(__x86_64__)
    register long fourth asm("r10") = words[3];
    register long fifth asm("r8") = words[4];
    register long sixth asm("r9") = words[5];
    asm volatile("syscall"
                 : "+a"(number)
                 : "D"(words[0]), "S"(words[1]), "d"(words[2]), "r"(fourth), "r"(fifth), "r"(sixth)
                 : "rcx", "r11", "memory");
    return number;
#else
    register long call asm("x8") = number;
    register long first asm("x0") = words[0];
    register long second asm("x1") = words[1];
    register long third asm("x2") = words[2];
    register long fourth asm("x3") = words[3];
    register long fifth asm("x4") = words[4];
    register long sixth asm("x5") = words[5];
    asm volatile("svc 0"
                 : "+r"(first)
                 : "r"(call), "r"(second), "r"(third), "r"(fourth), "r"(fifth), "r"(sixth)
                 : "memory");
    return first;
#endif
}

/// A file or a folder of /proc, open for reading.
class ProcFile {
public:
    explicit ProcFile(const char* path, long folder = AT_FDCWD) noexcept
        : descriptor_(kernel_call(SYS_openat, folder, path, O_RDONLY | O_CLOEXEC)) {}
    ProcFile(const ProcFile&) = delete;
    ProcFile& operator=(const ProcFile&) = delete;
    ~ProcFile() {
        if (descriptor_ >= 0) kernel_call(SYS_close, descriptor_);
    }

    long descriptor() const noexcept { return descriptor_; }

    /// Calls `visit` with the first 127 bytes of each line. Returns whether it has reached the end.
    template <typename Visit>
    bool for_each_line(std::span<char> buffer, Visit visit) const noexcept {
        char line[128];
        size_t length = 0;
        long size = 0;
        while ((size = kernel_call(SYS_read, descriptor_, buffer.data(), buffer.size())) > 0) {
            for (const char letter : buffer.first(static_cast<size_t>(size))) {
                if (letter == '\n') {
                    visit(std::string_view(line, length));
                    length = 0;
                } else if (length + 1 < sizeof line) {
                    line[length++] = letter;
                }
            }
        }
        return size == 0;
    }

private:
    long descriptor_;
};

/// Takes the next word off a line of /proc.
inline std::string_view take_word(std::string_view& line, char end = ' ') noexcept {
    while (line.starts_with(' ') || line.starts_with('\t')) line.remove_prefix(1);
    size_t length = 0;
    while (length < line.size() && line[length] != end) ++length;
    const std::string_view word(line.data(), length);
    line.remove_prefix(length < line.size() ? length + 1 : length);
    return word;
}

/// `digits` are in lower case. Unlike strtoul() it reads no locale, which a thread that exits may have freed.
inline uint64_t number_of(std::string_view digits, unsigned base = 10) noexcept {
    uint64_t number = 0;
    for (const char digit : digits)
        number = number * base + static_cast<unsigned>(digit <= '9' ? digit - '0' : digit - 'a' + 10);
    return number;
}

}  // namespace furrow::preload
