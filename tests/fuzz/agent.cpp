// What a Java agent sends: its greeting, and its answers.

#include <sys/socket.h>

#include "agent/connection.hpp"
#include "os/big_endian.hpp"
#include "os/error.hpp"
#include "target.hpp"

namespace furrow::fuzz::agent_target {

void run(std::string_view input) {
    int ends[2];
    require(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0, "a pair of sockets");
    const os::Descriptor near(ends[0]);
    const os::Descriptor far(ends[1]);
    send(far.get(), input.data(), input.size(), MSG_DONTWAIT);
    shutdown(far.get(), SHUT_WR);
    try {
        agent::Connection connection(near.get());
        require(session::facts_of(connection.domain()).is_java(), "only Java's domains are taken");
        connection.apply({.loggers = {{"shop", session::LevelTest::any, 0, ""}}});
        size_t bytes = 0;
        for (const std::string& name : connection.list().names) bytes += name.size();
        require(bytes <= input.size(), "the names are those that were sent");
    } catch (const Error&) {
        return;
    }
}

std::vector<std::string> seeds() {
    std::string input;
    for (const uint32_t number : {3, 77, 2, 0, 1, 1, 5, 2}) input += os::to_big_endian(number, sizeof number);
    return {input + std::string("ab\0c\0", 5)};
}

const bool is_added = add_target("agent", {run, seeds});

}  // namespace furrow::fuzz::agent_target
