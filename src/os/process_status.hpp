#pragma once

#include <sys/types.h>

#include <cstdint>
#include <mutex>
#include <string>
#include <vector>

namespace furrow::os {

/// What /proc says of a process or a thread at one moment. All is empty if there is none.
class ProcessStatus {
public:
    explicit ProcessStatus(pid_t id);

    bool exists() const { return !text_.empty(); }
    /// The rest of the line with that name, such as "Name" or "Uid".
    std::string text(const std::string& name) const;
    std::vector<uint64_t> numbers(const std::string& name) const;
    /// The first of those; 0 if there is none.
    uint64_t number(const std::string& name) const;

    /// As ps(1) shows it.
    char state() const { return text("State")[0]; }
    bool is_alive() const { return exists() && state() != 'Z' && state() != 'X'; }

private:
    std::string text_;
};

/// The main thread comes first.
std::vector<pid_t> threads_of(pid_t process);

/// Held by a thread that traces with ptrace(), and by one that waits for any child, which would take the
/// tracer's news from it.
std::mutex& waiting_mutex();

}  // namespace furrow::os
