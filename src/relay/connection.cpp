#include "relay/connection.hpp"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>

#include <array>
#include <cstring>

#include "os/clock.hpp"
#include "os/error.hpp"

namespace furrow::relay {
namespace {

constexpr size_t longest_answered_path = 4096;

bool may_retry() { return errno == EAGAIN || errno == EINTR; }

/// Appends what has come to `bytes`.
void read_from(const os::Descriptor& socket, std::string& bytes) {
    std::array<char, 16384> buffer;
    const ssize_t size = recv(socket.get(), buffer.data(), buffer.size(), 0);
    if (size == 0) throw Error("it has closed the connection");
    if (size < 0 && !may_retry()) throw Error(std::strerror(errno));
    if (size > 0) bytes.append(buffer.data(), static_cast<size_t>(size));
}

}  // namespace

Connection::Connection(os::Descriptor control, os::Descriptor data, uint64_t timeout)
    : control_(std::move(control)), data_(std::move(data)), timeout_(timeout) {}

void Connection::push(Outgoing message) {
    if (waiting_since_ == 0) waiting_since_ = os::monotonic_now();
    outbox_.push_back(std::move(message));
}

void Connection::queue(Command command, Handle handle, std::string_view arguments, Answer answer) {
    const std::string handle_placeholder(handle ? sizeof(uint64_t) : 0, '\0');
    push({false, std::move(handle),
          join(uint64_t{0}, uint64_t{handle_placeholder.size() + arguments.size()},
               static_cast<uint32_t>(command), 0U, handle_placeholder, arguments)});
    if (answer.size != 0) awaited_.push_back(std::move(answer));
}

void Connection::queue_packet(Handle handle, uint64_t count, std::string_view packet) {
    std::string bytes = std::exchange(spare_, {});
    bytes.assign(join(uint64_t{0}, uint64_t{0}, count, static_cast<uint32_t>(packet.size()), 0U))
        .append(packet);
    push({true, std::move(handle), std::move(bytes)});
}

void Connection::note_progress() noexcept { waiting_since_ = is_answered() ? 0 : os::monotonic_now(); }

uint64_t Connection::stalled_for() const noexcept {
    return waiting_since_ == 0 ? 0 : os::monotonic_now() - waiting_since_;
}

void Connection::send() {
    for (; !outbox_.empty(); outbox_.pop_front()) {
        Outgoing& next = outbox_.front();
        if (next.handle) {
            if (!*next.handle) return;
            next.bytes.replace(next.is_packet ? handle_offset_in_packet : command_header_size,
                               sizeof(uint64_t), encoded(**std::exchange(next.handle, {})));
        }
        const ssize_t size = ::send((next.is_packet ? data_ : control_).get(), &next.bytes[next.sent],
                                    next.bytes.size() - next.sent, MSG_NOSIGNAL);
        if (size < 0 && may_retry()) return;
        if (size < 0) throw Error(std::strerror(errno));
        // A send shows progress only if the socket was full before, since the relay must then have read.
        if (next.sent != 0) note_progress();
        next.sent += static_cast<size_t>(size);
        if (next.sent < next.bytes.size()) return;
        if (next.is_packet) spare_ = std::move(next.bytes);
    }
}

void Connection::receive() {
    read_from(control_, inbox_);
    // The relay holds an answer back until the one before is acknowledged, which TCP would delay by 40 ms.
    const int enabled = 1;
    setsockopt(control_.get(), IPPROTO_TCP, TCP_QUICKACK, &enabled, sizeof enabled);
    std::string_view rest = inbox_;
    while (!rest.empty()) {
        if (awaited_.empty()) throw Error("it has sent what nobody asked for");
        size_t size = awaited_.front().size;
        if (awaited_.front().has_path && rest.size() >= size) {
            const uint64_t path_size =
                os::from_big_endian(rest.substr(size - sizeof(uint32_t), sizeof(uint32_t)));
            if (path_size > longest_answered_path)
                throw Error("its answer has a path of more than 4,096 bytes");
            size += path_size;
        }
        if (rest.size() < size) break;
        const Answer answer = std::move(awaited_.front());
        awaited_.pop_front();
        if (answer.take(rest.substr(0, size))) note_progress();
        rest.remove_prefix(size);
    }
    inbox_.erase(0, inbox_.size() - rest.size());
}

void Connection::exchange(uint64_t nanoseconds) {
    const size_t queued = outbox_.size();
    send();
    std::array<pollfd, 2> sockets{{{control_.get(), POLLIN, 0}, {data_.get(), POLLIN, 0}}};
    if (!outbox_.empty() && !outbox_.front().handle)
        sockets[outbox_.front().is_packet ? 1 : 0].events |= POLLOUT;
    const timespec limit = os::to_timespec(outbox_.size() < queued ? 0 : nanoseconds);
    ppoll(sockets.data(), sockets.size(), &limit, nullptr);
    if ((sockets[0].revents & ~POLLOUT) != 0) receive();
    if ((sockets[1].revents & ~POLLOUT) != 0) {
        std::string unexpected;
        read_from(data_, unexpected);
        if (!unexpected.empty()) throw Error("it has sent bytes on the data port");
    }
    if (stalled_for() > timeout_) throw Error("it does not answer");
}

}  // namespace furrow::relay
