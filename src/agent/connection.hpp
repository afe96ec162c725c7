#pragma once

#include <set>

#include "control/agents.hpp"

// The server's end of the protocol of LTTng's Java agents, version 2. The agent starts with four numbers: its
// domain, its process, and the version's two. From then on it only answers.
//
//     command:  | size of the arguments, 64 bits | Command, 32 | 0, 32 | arguments |
//     answer:   | 1 for success, 32 bits | for a list: size, 32 | count, 32 | names with null bytes |
//
// Numbers are big-endian. A text is its size in 32 bits, and its bytes with a null byte.
namespace furrow::agent {

/// What an agent is to pass on. The tracer selects among that, by each session's own rules.
struct Wishes {
    struct Logger {
        std::string pattern;
        session::LevelTest test;
        int32_t level;
        std::string filter;

        auto operator<=>(const Logger&) const = default;  // NOLINT(modernize-use-nullptr): it misreads the 0
    };

    std::set<Logger> loggers = {};
    /// As "PROVIDER:NAME".
    std::set<std::string> contexts = {};

    /// Adds those of a session, for one domain. A recording takes all the loggers that its rules do not
    /// exclude.
    void add(const session::Definition& definition, session::Domain domain, bool is_recording);
};

/// Each method waits for the agent. It throws an Error if that has gone, or does not keep to the protocol.
class Connection {
public:
    /// Reads the agent's greeting. The socket must outlive the connection.
    explicit Connection(int socket);

    session::Domain domain() const noexcept { return domain_; }
    int32_t process() const noexcept { return process_; }

    /// The first call also lets the agent's program go on.
    void apply(const Wishes& wishes);
    control::LoggerList list() const;
    bool has_hung_up() const noexcept;

private:
    enum class Command : uint32_t { list = 1, enable, disable, registered, enable_context, disable_context };

    void send(Command command, const std::string& arguments = "") const;
    void call(Command command, const std::string& arguments) const;
    std::string receive(size_t size) const;
    uint32_t receive_number() const;

    int socket_;
    session::Domain domain_ = session::Domain::user;
    int32_t process_ = 0;
    std::optional<Wishes> applied_;
};

}  // namespace furrow::agent
