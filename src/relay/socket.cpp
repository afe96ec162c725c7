#include "relay/socket.hpp"

#include <netdb.h>
#include <netinet/tcp.h>
#include <poll.h>

#include <cstring>
#include <future>
#include <thread>

#include "os/clock.hpp"
#include "os/error.hpp"

namespace furrow::relay {
namespace {

using Addresses = std::unique_ptr<addrinfo, void (*)(addrinfo*)>;

uint64_t time_until(uint64_t deadline) { return deadline - std::min(deadline, os::monotonic_now()); }

/// In a thread that may be left behind, since getaddrinfo() takes no time limit.
Addresses look_up(const std::string& host, uint16_t port, uint64_t deadline) {
    std::packaged_task<Addresses()> task([host, port] {
        addrinfo wanted{};
        wanted.ai_socktype = SOCK_STREAM;
        addrinfo* found = nullptr;
        if (const int failure = getaddrinfo(host.c_str(), std::to_string(port).c_str(), &wanted, &found))
            throw Error(gai_strerror(failure));
        return Addresses(found, freeaddrinfo);
    });
    std::future<Addresses> result = task.get_future();
    std::thread thread(std::move(task));
    if (result.wait_for(std::chrono::nanoseconds(time_until(deadline))) == std::future_status::timeout) {
        thread.detach();
        throw Error("the name server does not answer");
    }
    thread.join();
    return result.get();
}

/// Returns an error's number, or 0.
int connect_within(const os::Descriptor& socket, const addrinfo& address, uint64_t nanoseconds) {
    if (!socket || (connect(socket.get(), address.ai_addr, address.ai_addrlen) != 0 && errno != EINPROGRESS))
        return errno;
    pollfd wait{socket.get(), POLLOUT, 0};
    const timespec limit = os::to_timespec(nanoseconds);
    if (ppoll(&wait, 1, &limit, nullptr) != 1) return ETIMEDOUT;
    int failure = 0;
    socklen_t size = sizeof failure;
    getsockopt(socket.get(), SOL_SOCKET, SO_ERROR, &failure, &size);
    return failure;
}

}  // namespace

os::Descriptor connect_to(const std::string& host, uint16_t port, uint64_t deadline) {
    const Addresses addresses = look_up(host, port, deadline);
    int failure = 0;
    for (const addrinfo* address = addresses.get(); address != nullptr; address = address->ai_next) {
        os::Descriptor socket(::socket(address->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
        failure =
            connect_within(socket, *address, time_until(deadline) / (address->ai_next == nullptr ? 1 : 2));
        if (failure != 0) continue;
        const int enabled = 1;
        setsockopt(socket.get(), IPPROTO_TCP, TCP_NODELAY, &enabled, sizeof enabled);
        return socket;
    }
    throw Error("port " + std::to_string(port) + ": " + std::strerror(failure));
}

}  // namespace furrow::relay
