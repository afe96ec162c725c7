#pragma once

#include <deque>
#include <mutex>
#include <thread>

#include "sampler/joined_programs.hpp"
#include "sampler/profile_writer.hpp"
#include "session/model/definition.hpp"

namespace furrow::sampler {

/// Records, from outside and on a thread of its own, where the threads of a session's programs run and when
/// they do not. Where the kernel refuses that, it only passes on the names of generated code, and now
/// and then looks for threads that are blocked.
class Sampler {
public:
    /// The session must be recording. If it `finds_programs`, it follows each that joins the session. Throws
    /// if there is no memory for its buffers.
    Sampler(const os::Directory& session, const session::Definition& definition, bool finds_programs);
    Sampler(const Sampler&) = delete;
    Sampler& operator=(const Sampler&) = delete;
    /// Writes all that has happened so far.
    ~Sampler();

    /// The error number with which the kernel has refused perf_event_open(); 0 if it has not.
    int refusal() const noexcept { return refusal_; }
    /// Follows a child that has yet to call exec().
    void follow_command(pid_t child);
    /// Follows one that is running, with the children that it starts.
    void follow_process(pid_t process);
    /// Writes all that has happened so far, for a snapshot or a rotation.
    void flush();
    /// What is missing from the profile so far.
    std::vector<std::string> warnings();

private:
    struct Process {
        CodeMap code;
        JitMap jit;
        uint32_t threads = 0;
        bool may_lack_code = false;
    };
    struct Thread {
        pid_t process = 0;
        std::string name = {};
        shm::ThreadState state = shm::ThreadState::unknown;
        uint64_t since = 0;
        uint32_t cpu = 0;
    };
    /// A look at a thread that has been blocked `since` then. It counts if that still holds at its own
    /// `time`.
    struct Look {
        pid_t thread;
        uint64_t since;
        uint64_t time = 0;
        BlockedCall call = {};
        std::vector<uint64_t> addresses = {};
    };

    void run(const std::stop_token& stop);
    void catch_up();
    void take(const KernelRecord& record);
    void take_name(const KernelRecord& record, const Occasion& occasion);
    Process& process_of(pid_t process);
    Thread& thread_of(const Occasion& occasion);
    void set_state(const Occasion& occasion, shm::ThreadState state);
    void end_thread(const Occasion& occasion);
    void forget_states();
    void look_at_blocked_threads();
    void survey_threads();
    void write_looks(uint64_t until);
    void attach(pid_t process);
    void read_jit_map(pid_t id, Process& process, uint64_t time);
    void poll_processes();

    const uint64_t period_;
    const int refusal_ = perf_refusal();
    /// Guards the members below, apart from KernelEvents::wait().
    std::mutex mutex_;
    ProfileWriter writer_;
    std::optional<KernelEvents> kernel_;
    std::optional<JoinedPrograms> programs_;
    Binaries binaries_;
    std::unordered_map<pid_t, Process> processes_;
    std::unordered_map<pid_t, Thread> threads_;
    /// Both are oldest first.
    std::deque<Look> due_looks_;
    std::deque<Look> taken_looks_;
    /// The time up to which all has been written.
    uint64_t written_until_ = 0;
    uint64_t polled_at_ = 0;
    pid_t last_surveyed_ = 0;
    uint64_t lost_records_ = 0;
    std::string failure_;
    std::vector<uint64_t> addresses_;
    std::vector<std::byte> stack_;
    /// Last, so that it starts after the others and ends before them.
    std::jthread thread_;
};

}  // namespace furrow::sampler
