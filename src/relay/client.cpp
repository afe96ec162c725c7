#include "relay/client.hpp"

#include <algorithm>

#include "os/clock.hpp"
#include "os/error.hpp"
#include "os/host.hpp"
#include "relay/socket.hpp"
#include "text/printable.hpp"
#include "text/quantity.hpp"

namespace furrow::relay {
namespace {

constexpr uint32_t major_version = 2;
constexpr uint32_t oldest_minor_version = 11;
constexpr uint32_t newest_minor_version = 13;
constexpr uint64_t connection_timeout = 3 * os::second;
constexpr uint64_t slow_confirmation = 100 * os::millisecond;
constexpr uint8_t is_set = 1;

uint64_t answer_timeout() {
    constexpr const char* variable = "LTTNG_NETWORK_SOCKET_TIMEOUT";
    const std::string text = os::environment(variable);
    if (text == "-1") return UINT64_MAX;
    const uint64_t milliseconds = text.empty() ? 0 : text::parse_count(text, variable, UINT32_MAX);
    return milliseconds == 0 ? 15 * os::second : milliseconds * os::millisecond;
}

/// `code` is the 32 bits of an answer that say how its command went.
void require_success(std::string_view code, const char* what) {
    if (const uint64_t number = os::from_big_endian(code.substr(0, sizeof success)); number != success)
        throw Error(std::string("it has refused ") + what + ", with the code " + std::to_string(number));
}

std::string path_in(std::string_view bytes) { return text::printable(bytes.substr(0, bytes.find('\0'))); }
std::string terminated(const std::string& text) { return text + '\0'; }
uint32_t terminated_size(const std::string& text) { return static_cast<uint32_t>(text.size() + 1); }
uint64_t present_time() { return static_cast<uint64_t>(std::time(nullptr)); }

}  // namespace

std::unique_ptr<Client> Client::connect(const Address& address, const SessionFacts& facts) {
    const uint64_t deadline = os::monotonic_now() + connection_timeout;
    os::Descriptor control = connect_to(address.host, address.control_port, deadline);
    os::Descriptor data = connect_to(address.host, address.data_port, deadline);
    return std::make_unique<Client>(Connection(std::move(control), std::move(data), answer_timeout()), facts,
                                    deadline);
}

Client::Client(Connection connection, const SessionFacts& facts, uint64_t deadline)
    : connection_(std::move(connection)) {
    agree_on_version(deadline);
    // The relay files chunks under the identity of a session daemon. One for each connection keeps them apart
    // from those of a connection whose end the relay has not noticed.
    const std::string identity = join(os::random_number() | 1U, os::random_number());
    connection_.queue(
        Command::create_session, {},
        join(terminated_size(facts.name), terminated_size(facts.host), terminated_size(facts.path),
             facts.live_timer, uint8_t{0}, uint8_t{facts.name_has_date}, identity, uint64_t{0},
             static_cast<uint64_t>(facts.created), uint8_t{0}, uint64_t{0}, terminated(facts.name),
             terminated(facts.host), terminated(facts.path)),
        {16, true, [this](std::string_view answer) {
             require_success(answer.substr(8), "the session");
             folder_ = path_in(answer.substr(16));
             return true;
         }});
    if (minor_version_ > oldest_minor_version) {
        connection_.queue(Command::get_configuration, {}, join(uint64_t{0}),
                          {12, false, [this](std::string_view answer) {
                               require_success(answer, "to tell its settings");
                               may_erase_ = (os::from_big_endian(answer.substr(4)) & 1U) != 0;
                               return true;
                           }});
    }
    wait_for_answers(deadline);
}

Client::~Client() {
    for (const StreamPointer& stream : streams_) stream->is_cut = true;
}

void Client::agree_on_version(uint64_t deadline) {
    connection_.queue(Command::version, {}, join(major_version, newest_minor_version),
                      {8, false, [this](std::string_view answer) {
                           minor_version_ = static_cast<uint32_t>(os::from_big_endian(answer.substr(4)));
                           if (os::from_big_endian(answer.substr(0, 4)) != major_version ||
                               minor_version_ < oldest_minor_version)
                               throw Error("it is not an lttng-relayd of version 2.11 or later");
                           return true;
                       }});
    wait_for_answers(deadline);
}

void Client::wait_for_answers(uint64_t deadline) {
    while (!connection_.is_answered()) {
        if (os::monotonic_now() > deadline) throw Error("it does not answer");
        connection_.exchange(50 * os::millisecond);
    }
}

void Client::queue(Command command, Handle handle, std::string_view arguments) {
    connection_.queue(command, std::move(handle), arguments, {4, false, [](std::string_view answer) {
                                                                  require_success(answer, "a command");
                                                                  return true;
                                                              }});
}

void Client::open_chunk(uint64_t number, const std::string& name) {
    chunk_ = number;
    queue(Command::create_trace_chunk, {},
          name.empty() ? join(number, present_time(), 0U)
                       : join(number, present_time(), terminated_size(name), terminated(name)));
}

void Client::queue_closing(uint64_t chunk, Fate fate) {
    connection_.queue(Command::close_trace_chunk, {},
                      join(chunk, present_time(), is_set, static_cast<uint32_t>(fate)),
                      {8, true, [this](std::string_view answer) {
                           require_success(answer, "to close a chunk");
                           closed_chunk_ = path_in(answer.substr(8));
                           return true;
                       }});
}

void Client::turn_chunk(Fate fate) {
    open_chunk(chunk_ + 1, "");
    std::string arguments = join(static_cast<uint32_t>(streams_.size()), is_set, chunk_);
    for (const StreamPointer& stream : streams_)
        arguments += join(stream->handle->value_or(0), stream->next_sequence_number);
    if (!streams_.empty()) queue(Command::rotate_streams, {}, arguments);
    queue_closing(chunk_ - 1, fate);
}

void Client::close_chunk(Fate fate) {
    for (const StreamPointer& stream : std::exchange(streams_, {})) close_stream(*stream);
    queue_closing(chunk_, fate);
}

Client::StreamPointer Client::add_stream(const std::string& folder, const std::string& name,
                                         uint64_t file_size, uint64_t file_count) {
    const StreamPointer& stream = streams_.emplace_back(std::make_shared<Stream>());
    connection_.queue(Command::add_stream, {},
                      join(terminated_size(name), terminated_size(folder), file_count == 0 ? 0 : file_size,
                           file_count, chunk_, terminated(name), terminated(folder)),
                      {12, false, [handle = stream->handle](std::string_view answer) {
                           require_success(answer.substr(8), "to create a file");
                           *handle = os::from_big_endian(answer.substr(0, 8));
                           return true;
                       }});
    return stream;
}

void Client::publish_streams() { queue(Command::streams_sent, {}, ""); }

// The count wraps around for a stream without packets, as the relay expects.
void Client::close_stream(const Stream& stream) {
    queue(Command::close_stream, stream.handle, join(stream.sent.packets - 1));
}

// The relay does not answer send_metadata, so quiescent_control follows to get an answer.
void Client::send_metadata(const Stream& stream, std::string_view text) {
    // The relay takes commands of up to 1 MiB.
    constexpr size_t largest_part = 1000U << 10U;
    for (size_t sent = 0; sent < text.size(); sent += largest_part)
        connection_.queue(Command::send_metadata, stream.handle, join(0U, text.substr(sent, largest_part)),
                          {});
    queue(Command::quiescent_control, stream.handle, "");
}

void Client::reset_metadata(const Stream& stream) {
    queue(Command::reset_metadata, stream.handle, join(++metadata_version_));
}

void Client::send_packet(Stream& stream, std::string_view packet, const ctf::IndexEntry& index,
                         uint64_t events) {
    connection_.queue_packet(stream.handle, stream.sent.packets, packet);
    queue(Command::send_index, stream.handle,
          join(stream.sent.packets,
               std::string_view(ctf::encode_index_entry(index)).substr(sizeof index.offset)));
    stream.sent = {stream.sent.packets + 1, stream.sent.events + events};
    stream.unacknowledged.push_back(stream.sent);
    stream.next_sequence_number = index.sequence_number + 1;
}

// A beacon is sent as the index entry of a packet of size 0.
void Client::send_beacon(const Stream& stream, uint64_t stream_class, uint64_t time) {
    constexpr uint64_t none = 0;
    queue(Command::send_index, stream.handle,
          join(stream.sent.packets - 1, none, none, none, time, none, stream_class, none, none));
}

void Client::ask_for_confirmation() {
    for (auto next = streams_.begin(); next != streams_.end();) {
        const auto place = next++;
        const StreamPointer stream = *place;
        if (stream->awaits_answer) continue;
        if (stream->confirmed.packets == stream->sent.packets) {
            if (!stream->is_ending) continue;
            close_stream(*stream);
            streams_.erase(place);
            continue;
        }
        // Keep asking about the same packet: under load, the latest one is always still on its way.
        if (stream->asked.packets == stream->confirmed.packets) stream->asked = stream->sent;
        // On a slow network the sockets hold many seconds of data, so ask packet by packet to see progress.
        const Stream::Count asked =
            connection_.stalled_for() > slow_confirmation ? stream->unacknowledged.front() : stream->asked;
        stream->awaits_answer = true;
        connection_.queue(Command::data_pending, stream->handle, join(asked.packets - 1),
                          {4, false, [stream, asked](std::string_view answer) {
                               const uint64_t is_pending = os::from_big_endian(answer);
                               if (is_pending > 1) throw Error("it has lost a stream");
                               stream->awaits_answer = false;
                               if (is_pending == 1) return false;
                               for (; stream->confirmed.packets < asked.packets;
                                    stream->unacknowledged.pop_front())
                                   stream->confirmed = stream->unacknowledged.front();
                               return true;
                           }});
    }
}

bool Client::is_acknowledged() const noexcept {
    return connection_.is_answered() && std::ranges::all_of(streams_, [](const StreamPointer& stream) {
               return stream->confirmed.packets == stream->sent.packets && !stream->is_ending;
           });
}

}  // namespace furrow::relay
