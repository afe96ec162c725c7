#pragma once

#include <sys/types.h>

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

// The file /tmp/perf-PID.map, in which a process names the code that it generates.
namespace furrow::sampler {

struct JitSymbol {
    uint64_t address;
    uint64_t size;
    std::string_view name;
};

/// "ADDRESS SIZE NAME", with the numbers in hexadecimal. Nothing for any other line.
std::optional<JitSymbol> parse_jit_line(std::string_view line);

class JitMap {
public:
    explicit JitMap(pid_t process);

    /// Passes on the lines that have been completed since the last call, also once the process has ended.
    void read_new(const std::function<void(const JitSymbol&)>& take);

private:
    pid_t process_;
    /// Whoever else has made a file of that name, or made it before this time, has nothing to say of the
    /// process.
    uid_t user_ = 0;
    time_t started_ = 0;
    uint64_t bytes_read_ = 0;
    /// The last of those bytes.
    std::string tail_;
};

}  // namespace furrow::sampler
