#pragma once

#include <map>
#include <set>
#include <thread>

#include "sampler/joined_programs.hpp"
#include "sampler/proxy_writer.hpp"
#include "shm/hooks.hpp"

namespace furrow::injection {

/// With a least duration, a thread writes a call only as that ends. This looks at the threads' open calls
/// from outside, so that the trace also has those that hang, or whose process is killed. It writes what it
/// saw last of a thread when the thread is gone or the recording ends.
class CallWatcher {
public:
    /// `min_duration` is in nanoseconds.
    CallWatcher(const os::Directory& session, uint32_t channel, uint64_t min_duration);

    /// Starts a thread, which takes a last look as this is destroyed.
    void start();

private:
    struct Program {
        /// The address of its Guest; 0 until that is found.
        uint64_t guest = 0;
        /// In its own PID namespace.
        pid_t own_id = 0;
        bool is_in_other_namespace = false;
        /// By how much its clock is ahead of the host's.
        int64_t clock_offset = 0;
        /// The long calls that were not written at the last look, by the ids that the threads know.
        std::map<pid_t, std::vector<shm::hooks::OpenCall>> calls = {};
    };

    void run(const std::stop_token& stop);
    void look();
    /// Throws an Error if the process has ended, has called exec() or cannot be read.
    void look_at(pid_t id, Program& program, uint64_t now);
    /// Writes what the last look has found, of the threads that are not in `staying`.
    void write_calls(const Program& program, const std::set<pid_t>& staying = {});

    uint64_t min_duration_;
    sampler::ProxyWriter writer_;
    sampler::JoinedPrograms joined_;
    std::map<pid_t, Program> programs_;
    /// When the last look began, on the host's monotonic clock.
    uint64_t seen_at_ = 0;
    std::jthread thread_;
};

}  // namespace furrow::injection
