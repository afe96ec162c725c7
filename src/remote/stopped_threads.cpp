#include "remote/stopped_threads.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "os/clock.hpp"
#include "os/process_status.hpp"
#include "os/step.hpp"

namespace furrow::remote {

StoppedThreads::StoppedThreads(const Process& process) : process_(process) {
    const uint64_t deadline = os::monotonic_now() + 5 * os::second;
    std::set<pid_t> seen;
    // Until they have stopped, they may start others.
    for (bool has_found = true; std::exchange(has_found, false);) {
        for (const pid_t id : os::threads_of(process.id())) {
            if (!seen.insert(id).second) continue;
            has_found = true;
            // One at a time, so that at most one is left with a failed system call if this process is killed.
            std::optional<Tracee> thread = Tracee::seize(process, id);
            const Tracee::Stop stop = thread ? thread->wait(deadline) : Tracee::Stop::ended;
            if (stop == Tracee::Stop::timeout)
                throw Error(fmt::format("thread {} of process {} does not stop; it may be waiting for a disk",
                                        id, process.id()));
            if (stop != Tracee::Stop::ended) threads_.push_back(std::move(*thread));
            FURROW_STEP("remote.thread_stopped");
        }
    }
    stacks_.emplace(process);
}

void StoppedThreads::redirect(const std::map<uint64_t, uint64_t>& destinations) {
    if (destinations.empty()) return;
    for (const Tracee& thread : threads_) {
        user_regs_struct registers = thread.registers();
        for (const uint64_t word : stacks_->saved_instructions(registers.rsp)) {
            if (const auto found = destinations.find(process_.read<uint64_t>(word));
                found != destinations.end())
                process_.write(word, os::bytes_of(found->second));
        }
        if (const auto found = destinations.find(registers.rip); found != destinations.end()) {
            registers.rip = found->second;
            thread.set_registers(registers);
        }
    }
}

}  // namespace furrow::remote
