#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <optional>

#include "os/descriptor.hpp"
#include "relay/protocol.hpp"

namespace furrow::relay {

/// The relay's number for a stream; empty until the relay has answered add_stream.
using Handle = std::shared_ptr<std::optional<uint64_t>>;

/// The answer to a command.
struct Answer {
    size_t size = 0;
    /// Whether its last 32 bits are the size of a path that follows.
    bool has_path = false;
    /// Receives the whole answer, and returns whether it shows progress. May throw an Error.
    std::function<bool(std::string_view)> take = {};
};

/// The two sockets of a session, behind one queue, so that nobody has to wait for the relay. Once a call has
/// thrown an Error, the connection is of no more use.
class Connection {
public:
    /// It fails once the relay has owed an answer for `timeout` nanoseconds.
    Connection(os::Descriptor control, os::Descriptor data, uint64_t timeout);

    /// A `handle` goes before the arguments, as soon as it is known.
    void queue(Command command, Handle handle, std::string_view arguments, Answer answer);
    void queue_packet(Handle handle, uint64_t count, std::string_view packet);

    /// Sends and receives what it can, after waiting at most `nanoseconds` for the chance.
    void exchange(uint64_t nanoseconds);

    bool has_sent_all() const noexcept { return outbox_.empty(); }
    bool is_answered() const noexcept { return outbox_.empty() && awaited_.empty(); }
    /// The nanoseconds for which there has been work, but no progress.
    uint64_t stalled_for() const noexcept;

private:
    struct Outgoing {
        bool is_packet;
        Handle handle;
        std::string bytes;
        size_t sent = 0;
    };

    void push(Outgoing message);
    void send();
    void receive();
    void note_progress() noexcept;

    os::Descriptor control_;
    os::Descriptor data_;
    uint64_t timeout_;
    std::deque<Outgoing> outbox_;
    std::deque<Answer> awaited_;
    std::string inbox_;
    /// The last packet's buffer, kept for reuse.
    std::string spare_;
    /// 0 while the relay owes nothing.
    uint64_t waiting_since_ = 0;
};

}  // namespace furrow::relay
