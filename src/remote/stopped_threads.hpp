#pragma once

#include <list>
#include <map>

#include "remote/stacks.hpp"

namespace furrow::remote {

/// Holds all threads of a process still, for as long as it lasts. Only within as_tracer().
class StoppedThreads {
public:
    /// Throws an Error if one does not stop soon.
    explicit StoppedThreads(const Process& process);

    /// Has each thread that would go on at a key's address go on at its value instead, also after a signal
    /// handler's return.
    void redirect(const std::map<uint64_t, uint64_t>& destinations);

    const std::list<Tracee>& threads() const { return threads_; }
    Stacks& stacks() { return *stacks_; }

private:
    const Process& process_;
    std::list<Tracee> threads_;
    std::optional<Stacks> stacks_;
};

}  // namespace furrow::remote
