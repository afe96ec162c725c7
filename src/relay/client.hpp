#pragma once

#include <ctime>
#include <list>

#include "ctf/index.hpp"
#include "relay/address.hpp"
#include "relay/connection.hpp"

namespace furrow::relay {

/// What the relay is told of a session. It names the session's folder after these.
struct SessionFacts {
    std::string name;
    std::string host;
    std::string path;
    time_t created = 0;
    bool name_has_date = false;
    /// Microseconds; 0 unless it is live.
    uint32_t live_timer = 0;
};

/// A file on the relay. Its owner can read this also after the Client has gone.
struct Stream {
    struct Count {
        uint64_t packets = 0;
        uint64_t events = 0;
    };

    Handle handle = std::make_shared<std::optional<uint64_t>>();
    Count sent;
    /// How much of the stream the current query covers, and how much the relay has acknowledged.
    Count asked;
    Count confirmed;
    /// What `sent` was after each packet that is not confirmed.
    std::deque<Count> unacknowledged;
    uint64_t next_sequence_number = 0;
    bool awaits_answer = false;
    /// Set by the owner, to have the stream closed once all of it is acknowledged.
    bool is_ending = false;
    /// The connection has gone, so what is not confirmed never will be.
    bool is_cut = false;
};

/// One session on a relay. Methods only queue commands, unless they say that they wait. When the session has
/// failed, exchange() and the waiting methods throw an Error with the bare cause. Times are nanoseconds.
class Client {
public:
    using StreamPointer = std::shared_ptr<Stream>;

    /// Waits, for a few seconds at most.
    static std::unique_ptr<Client> connect(const Address& address, const SessionFacts& facts);
    /// Waits until `deadline` at most.
    Client(Connection connection, const SessionFacts& facts, uint64_t deadline);
    Client(const Client&) = delete;
    Client& operator=(const Client&) = delete;
    ~Client();

    /// On the relay's machine: the session's folder, and that of the last chunk that was closed.
    const std::string& folder() const noexcept { return folder_; }
    const std::string& closed_chunk() const noexcept { return closed_chunk_; }
    bool may_erase() const noexcept { return may_erase_; }

    /// Opens a chunk. One that has a name is a folder of its own, and can only be closed with Fate::leave.
    void open_chunk(uint64_t number, const std::string& name);
    /// Both require is_acknowledged(). turn_chunk() moves all streams to the next chunk, where metadata has
    /// to be sent again. close_chunk() ends the streams.
    void turn_chunk(Fate fate);
    void close_chunk(Fate fate);

    /// With a `file_count`, the relay goes on in a new file at each `file_size`.
    StreamPointer add_stream(const std::string& folder, const std::string& name, uint64_t file_size = 0,
                             uint64_t file_count = 0);
    /// Tells live viewers of the streams that have been added.
    void publish_streams();

    void send_metadata(const Stream& stream, std::string_view text);
    void reset_metadata(const Stream& stream);
    void send_packet(Stream& stream, std::string_view packet, const ctf::IndexEntry& index, uint64_t events);
    /// Tells live viewers that no event before `time` is still to come.
    void send_beacon(const Stream& stream, uint64_t stream_class, uint64_t time);

    /// Asks which packets have been written, and closes the streams that have ended.
    void ask_for_confirmation();
    void exchange(uint64_t timeout) { connection_.exchange(timeout); }
    const Connection& connection() const noexcept { return connection_; }
    /// Whether the relay has answered every command and acknowledged every packet.
    bool is_acknowledged() const noexcept;

private:
    void queue(Command command, Handle handle, std::string_view arguments);
    void agree_on_version(uint64_t deadline);
    void wait_for_answers(uint64_t deadline);
    void close_stream(const Stream& stream);
    void queue_closing(uint64_t chunk, Fate fate);

    Connection connection_;
    uint32_t minor_version_ = 0;
    std::string folder_;
    std::string closed_chunk_;
    bool may_erase_ = false;
    uint64_t chunk_ = 0;
    uint64_t metadata_version_ = 0;
    std::list<StreamPointer> streams_;
};

}  // namespace furrow::relay
