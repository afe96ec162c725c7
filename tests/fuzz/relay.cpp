// The answers of a relay.

#include <sys/socket.h>

#include "os/error.hpp"
#include "relay/client.hpp"
#include "target.hpp"

namespace furrow::fuzz::relay_target {
namespace {

/// The input is a series of answers, each behind its size. The client gets one with each read.
struct Peer {
    explicit Peer(std::string_view rest) {
        int ends[2];
        require(socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_NONBLOCK, 0, ends) == 0, "a pair of sockets");
        near = os::Descriptor(ends[0]);
        far = os::Descriptor(ends[1]);
        for (int count = 0; !rest.empty() && count < 100; ++count) {
            const std::string_view answer = rest.substr(1, static_cast<uint8_t>(rest[0]));
            send(far.get(), answer.data(), answer.size(), 0);
            rest.remove_prefix(1 + answer.size());
        }
        shutdown(far.get(), SHUT_WR);
    }

    os::Descriptor near;
    os::Descriptor far;
};

}  // namespace

void run(std::string_view input) {
    Peer control(input);
    int ends[2];
    require(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends) == 0, "a pair of sockets");
    const os::Descriptor far_data(ends[1]);
    relay::Client::StreamPointer stream;
    try {
        relay::Client client({std::move(control.near), os::Descriptor(ends[0]), UINT64_MAX}, {}, UINT64_MAX);
        stream = client.add_stream("folder", "name");
        client.send_packet(*stream, "packet", {}, 7);
        for (int round = 0; round < 200; ++round) {
            client.ask_for_confirmation();
            client.exchange(0);
            if (client.is_acknowledged()) client.turn_chunk(relay::Fate::archive);
        }
    } catch (const Error&) {
        require(!stream || stream->is_cut, "a failed session cuts its streams");
    }
    require(!stream || stream->confirmed.events <= 7, "no more is confirmed than was sent");
}

std::vector<std::string> seeds() {
    using relay::join;
    using relay::success;
    std::string input;
    for (const std::string& answer :
         {join(2U, 13U), join(uint64_t{1}, success, 2U, std::string("a\0", 2)), join(success, uint64_t{1}),
          join(uint64_t{5}, success), join(success), join(1U), join(0U), join(success), join(success),
          join(success, 1U, std::string(1, '\0'))})
        input += static_cast<char>(answer.size()) + answer;
    return {input};
}

const bool is_added = add_target("relay", {run, seeds});

}  // namespace furrow::fuzz::relay_target
