#pragma once

#include <condition_variable>
#include <list>
#include <mutex>
#include <thread>

#include "agent/connection.hpp"
#include "agent/port.hpp"
#include "os/mapping.hpp"

namespace furrow::agent {

/// Tells LTTng's Java agents which loggers the sessions of a run directory want. It waits at the doorbell as
/// a program does, so a command returns only when the agents have its change. Each agent has a thread, and
/// one that is stuck holds up no other.
class Server {
public:
    /// Null if the run directory has a server. 0 lets it choose a port. Throws if it cannot listen.
    static std::unique_ptr<Server> start(const std::filesystem::path& run_directory, uint16_t port = 0);

    Server(os::Directory run_directory, os::File lock, uint16_t port);
    Server(const Server&) = delete;
    Server& operator=(const Server&) = delete;
    ~Server();

    /// Whether a session has rules for Java, a supervisor runs, or a recording's program is connected.
    bool is_needed();

private:
    struct Agent {
        Port::Caller caller;
        std::thread thread = {};
        // Guarded by the mutex.
        uint64_t edition_applied = 0;
        std::optional<control::LoggerList> loggers = {};
        bool is_recorded = false;
        bool is_registered = false;
        bool has_ended = false;
    };

    void follow_doorbell();
    void apply_sessions();
    void accept_agents();
    void serve(Agent& agent);

    os::Directory run_directory_;
    os::File lock_;
    Port port_;
    /// Only the thread that waits at the doorbell uses it, once that runs.
    os::Mapping acknowledgement_;

    std::mutex mutex_;
    std::condition_variable has_changed_;
    // Guarded by the mutex.
    std::list<Agent> agents_;
    std::shared_ptr<const std::vector<control::FoundDefinition>> sessions_;
    /// Counts the changes of `sessions_`.
    uint64_t edition_ = 0;
    bool is_asked_for_loggers_ = false;
    bool is_ending_ = false;

    std::thread listener_;
    std::thread acceptor_;
};

/// The body of the server's own process. Returns when it has not been needed for a while, or is told to end.
void serve_agents(const std::filesystem::path& run_directory, uint16_t port);

}  // namespace furrow::agent
